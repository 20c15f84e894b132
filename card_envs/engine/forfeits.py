"""Tells a learner that ignores the masks why it never gets anywhere."""

import warnings

_LONG_RUN = 100
_ROUNDS_OF_A_BATCH = 3  # forfeited games end first, so a batch's first endings are no fair sample


class ForfeitWatch:
    """Warns once, when a long run of episodes have all ended on an illegal action."""

    def __init__(self, games: int) -> None:
        self.run = 0
        self._long_run = max(_LONG_RUN, _ROUNDS_OF_A_BATCH * games)
        self._warned = False

    def note(self, endings: int, forfeits: int) -> None:
        self.run = self.run + forfeits if endings == forfeits else 0
        if self.run >= self._long_run and not self._warned:
            self._warned = True
            warnings.warn(
                f"the last {self.run:,} episodes all ended on an illegal action, which loses the "
                "game. Choose among the actions that info['action_mask'] or action_masks() allows, "
                "as sb3-contrib's MaskablePPO does",
                stacklevel=3,
            )
