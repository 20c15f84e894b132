"""The prompt. It is made of a turn's `world` and the game's rules, so it holds no hidden card."""

from typing import Any

from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.language import Language, say
from card_envs.core.log import latest_moves_in
from card_envs.engine.batch import Batch

Messages = list[dict[str, str]]

PROMPT_VERSION = "2"
"""It changes with any word of a prompt, the rules' texts and the tables included."""
SHORT_PROMPT_VERSION = "short-1"
_LATEST_MOVES = 120


def messages_for(world: Batch, faces_the_house: bool, language: Language, prompt: Any) -> Messages:
    """One user message, since some servers know no other role to begin with."""
    check_choice("language", language, ("en", "zh"))
    check_choice("prompt", prompt, (None, "short"))
    if prompt == "short":
        shown = world.game.text(world.state(), int(world.state().seat), language)
        return [{"role": "user", "content": f"{shown}\n{_bracketed_moves(world, ' ')}"}]
    opening = instructions(world.game, faces_the_house, language)
    parts = opening, _history(world, language), table(world, language)
    return [{"role": "user", "content": "\n\n".join(filter(None, parts))}]


def instructions(game: Game, faces_the_house: bool, language: Language) -> str:
    parts = [game.rules_text(language)]
    house = game.house_player if faces_the_house else None
    if house and house.rules_text:
        parts.append(say(language, *house.rules_text))
    aim = say(
        language,
        "Play as well as you can. You may think first. ",
        "请尽力取得最好的结果。你可以先分析。",
    )
    return "\n\n".join([*parts, aim + _form(language)])


def table(world: Batch, language: Language) -> str:
    """With the legal moves."""
    game, seat = world.game, int(world.state().seat)
    heading = say(language, "The table:", "当前局面：")
    lines = [heading, game.text(world.state(), seat, language), ""]
    if game.seats > 1:
        lines.append(say(language, f"You are seat {seat}.", f"你在座位 {seat}。"))
    return "\n".join([*lines, _legal_moves(world, language)])


def told(game: Game, seat: int, move: str, language: Language) -> str:
    return (
        move if game.seats == 1 else say(language, f"seat {seat}: {move}", f"座位 {seat}：{move}")
    )


def refusal(world: Batch, reason: str, language: Language) -> str:
    why = say(language, f"Your answer was refused: {reason}. ", f"你的回答无效：{reason}。")
    return f"{why}{_form(language)}\n{_legal_moves(world, language)}"


def _form(language: Language) -> str:
    return say(
        language,
        "End your answer with a line that has only your move, in square brackets.",
        "回答的最后一行只能写你的着法，并用方括号括起来。",
    )


def _bracketed_moves(world: Batch, gap: str) -> str:
    return gap.join(f"[{move}]" for move in world.legal_moves())


def _legal_moves(world: Batch, language: Language) -> str:
    moves = _bracketed_moves(world, ", ")
    return say(language, f"Your legal moves: {moves}", f"可选着法：{moves}")


def _history(world: Batch, language: Language) -> str:
    game = world.game
    moves = latest_moves_in(world.log(), game, int(world.state().seat), _LATEST_MOVES + 1)
    if not moves:  # a written position may have had some
        return ""
    heading = say(language, "The moves so far:", "此前的着法：")
    if len(moves) > _LATEST_MOVES:
        heading = say(
            language, f"The last {_LATEST_MOVES} moves:", f"最近 {_LATEST_MOVES} 步着法："
        )
    return "\n".join([heading, *(told(game, *each, language) for each in moves[-_LATEST_MOVES:])])
