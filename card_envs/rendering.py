"""Shows a table in the way that `render_mode` asks for."""

from typing import Any

from .checks import check_choice
from .tables import Tables

METADATA: dict[str, Any] = {"render_modes": ["ansi"], "render_fps": 2}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        check_choice("render_mode", mode, (None, *METADATA["render_modes"]))
        self.mode = mode

    def render(self, tables: Tables, row: int = 0) -> Any:
        """The table as the seat whose observation is due sees it."""
        if self.mode is None:
            return None
        return tables.game.text(tables.state(row), tables.viewer(row), "en")

    def close(self) -> None:
        pass
