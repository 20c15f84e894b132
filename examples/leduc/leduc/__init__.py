"""Importing card_envs imports this, so it names the game and leaves loading it for later."""

import card_envs

card_envs.register("Leduc-v0", "leduc.game:Leduc")
