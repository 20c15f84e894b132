"""Importing card_envs imports this, so it names the game and leaves loading it for later."""

import card_envs

card_envs.register("KuhnPoker-v0", "kuhn_poker.game:KuhnPoker")
