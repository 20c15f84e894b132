"""The choices for `--algo`."""

from card_agents.kit import kit_for
from card_agents.kit.built_in import Method
from card_envs.core.game import Game

from . import settings


def _cannot_mask(game: Game) -> str | None:
    return f"cannot mask the illegal actions of {game.name}" if game.has_illegal_actions else None


SELF_PLAY = "our own PPO, with one network in all seats"
_SB3 = f"{__package__}.algorithms.sb3"
_SHARED = {
    "ppo": Method(
        f"{_SB3}:PpoTrainer",
        settings.PpoSettings,
        "Stable-Baselines3's PPO, masked where need be",
        takes_network=True,
    ),
    "dqn": Method(
        f"{_SB3}:DqnTrainer", settings.DqnSettings, "Stable-Baselines3's DQN", _cannot_mask
    ),
    "imitate": Method(
        f"{__package__}.algorithms.imitate:ImitationTrainer",
        settings.ImitateSettings,
        "behaviour cloning of another agent",
        takes_network=True,
    ),
    "a2c": Method(
        f"{_SB3}:Sb3Trainer",
        settings.A2cSettings,
        "Stable-Baselines3's A2C",
        _cannot_mask,
        takes_network=True,
    ),
    "qrdqn": Method(
        f"{_SB3}:DqnTrainer", settings.QrDqnSettings, "sb3-contrib's QR-DQN", _cannot_mask
    ),
    "selfplay": Method(
        f"{__package__}.algorithms.selfplay:SelfPlay",
        settings.SelfPlaySettings,
        SELF_PLAY,
        takes_network=True,
        unstored=lambda stored: {"average_over": 0.0, "magnet_coef": 0.0, "random_share": 0.0},
    ),
}


def all_methods(game: Game) -> dict[str, Method]:
    return _SHARED | dict(kit_for(game).methods)


def methods(game: Game) -> dict[str, Method]:
    """Those that serve the game."""
    return {algo: each for algo, each in all_methods(game).items() if not each.refusal(game)}
