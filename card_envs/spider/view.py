"""Spider Solitaire as text."""

from itertools import zip_longest

from card_envs.core.cards import NAMES
from card_envs.core.language import Language, say
from card_envs.render.text import FACE_DOWN

from .rules import COLUMNS, RUNS_TO_WIN, SpiderState

_WIDTH = 5


def face_up_cards(state: SpiderState, column: int) -> list[int]:
    return state.columns[column, state.face_down[column] : state.lengths[column]].tolist()


def text(state: SpiderState, seat: int | None, language: Language) -> str:
    runs, deals = f"{state.runs}/{RUNS_TO_WIN}", state.deals_left
    status = say(
        language, f"Runs: {runs}   Deals left: {deals}", f"已完成：{runs}   剩余发牌：{deals} 次"
    )
    columns = [
        [str(column + 1)]
        + [FACE_DOWN] * int(state.face_down[column])
        + [NAMES[card] for card in face_up_cards(state, column)]
        for column in range(COLUMNS)
    ]
    rows = zip_longest(*columns, fillvalue="")
    lines = ("".join(cell.rjust(_WIDTH) for cell in row).rstrip() for row in rows)
    return "\n".join([status, *lines])
