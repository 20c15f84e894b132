"""Four classic card games as Gymnasium environments. Importing this registers their ids."""

from typing import TYPE_CHECKING, Any

from card_envs import registry
from card_envs.wrappers import MaskInObservation

if TYPE_CHECKING:
    from card_envs.aec import CardAECEnv

__all__ = ["MaskInObservation", "make_aec"]

registry.register_all()


def make_aec(env_id: str, **options: Any) -> "CardAECEnv":
    """A game of several seats as a PettingZoo AEC env."""
    from card_envs.aec import CardAECEnv

    return CardAECEnv(env_id, **options)
