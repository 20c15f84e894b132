"""An animated GIF, encoded frame by frame, since a long game's pictures would not fit in memory."""

from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image

_UNCHANGED = 255  # the transparent colour
_KEEP_LAST_FRAME = 1
_SHORTEST_MS, _LONGEST_MS = 20, 600_000  # viewers slow down a shorter frame


def encode_gif(frames: Iterable[tuple[np.ndarray, float]]) -> bytes:
    """From pictures with their seconds. Only what differs from the last frame is stored."""
    chunks: list[bytes] = []
    last = None
    for frame, seconds in frames:
        height, width, _ = frame.shape
        if last is None:
            chunks += GifImagePlugin.getheader(Image.new("P", (width, height)), info={"loop": 0})[0]
            changed = np.ones((height, width), bool)
        else:
            differs = frame != last
            changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
        left, top, right, bottom = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
        patch = Image.fromarray(frame[top:bottom, left:right])
        patch = patch.quantize(_UNCHANGED, Image.Quantize.FASTOCTREE)
        patch.putpalette(bytes(patch.getpalette() or ()).ljust(3 * 256, b"\0"))
        patch.paste(_UNCHANGED, mask=Image.fromarray(~changed[top:bottom, left:right]))
        chunks += GifImagePlugin.getdata(
            patch,
            (left, top),
            duration=min(max(round(1000 * seconds), _SHORTEST_MS), _LONGEST_MS),
            transparency=_UNCHANGED,
            disposal=_KEEP_LAST_FRAME,
            include_color_table=True,
        )
        last = frame
    return b"".join([*chunks, b";"])
