"""Text, pictures and the window. A game lays out a `scene`, which needs no pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
