"""Pictures of a table. A game lays out a `scene`, which needs no pygame; the rest paints it."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
