"""Importing card_envs imports this. The game itself is loaded when its id is first used."""

import card_envs

card_envs.register("Euchre-v0", "euchre.game:Euchre")
