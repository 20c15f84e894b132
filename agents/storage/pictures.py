"""Matplotlib's figures as files."""

import io

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from card_envs.core.checks import check_known


def check_type(file_type: str) -> None:
    # That one needs TeX.
    types = [each for each in FigureCanvasBase.get_supported_filetypes() if each != "pgf"]
    check_known("type of picture", [file_type], types)


def picture_of(figure: Figure, file_type: str = "png") -> bytes:
    check_type(file_type)
    picture = io.BytesIO()
    figure.savefig(picture, format=file_type, dpi=110)
    return picture.getvalue()
