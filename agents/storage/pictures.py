"""Matplotlib's figures as files."""

import io
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from card_envs.core.checks import check_known


class Picture(Figure):
    """A notebook shows a plain `Figure` only once pyplot is in use."""

    def _repr_png_(self) -> bytes:
        return picture_of(self)


def check_type(file_type: str) -> None:
    # That one needs TeX.
    types = [each for each in FigureCanvasBase.get_supported_filetypes() if each != "pgf"]
    check_known("type of picture", [file_type], types)


def picture_of(figure: Figure, file_type: str = "png", creator: str | None = None) -> bytes:
    check_type(file_type)
    picture, signs = io.BytesIO(), creator and file_type in ("png", "svg", "pdf")
    metadata = {"Creator": creator} if signs else None
    figure.savefig(picture, format=file_type, dpi=110, metadata=metadata)
    return picture.getvalue()


def is_by(creator: str, path: Path) -> bool:
    return path.is_file() and creator.encode() in path.read_bytes()
