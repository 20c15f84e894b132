"""Reads a language model's move. Only the end of an answer counts, and no prose is interpreted.

A refusal costs one more call, but a misread falsifies the score.
"""

import json
import re
from typing import Any

from card_envs.core.checks import BadInput, plain_text, quoted
from card_envs.core.language import NO, YES, IllegalMove
from card_envs.engine.batch import Batch

_LONGEST_SENTENCE = 200
_LONGEST_ATTEMPT = 24  # in bytes; why a longer phrase is no move goes without saying

_THOUGHT = r"(?i:(?:\w+:)?(?:think|thinking|thought|reasoning|analysis))"
_THINKING_MARK = re.compile(
    rf"(?P<start>[<◁]{_THOUGHT}[>▷]|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis)"
    rf"|[<◁]/{_THOUGHT}[>▷]|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final|assistantfinal"
)
_LABEL = "answer|move|action|choice|decision|答案|着法|动作|选择|决定"
_KEY = re.compile(rf"(?i)(?:(?:final|best|chosen|my|最终)[_ ]?)?(?:{_LABEL})")
_OTHER_MARK = re.compile(
    rf"<\|(?!\w+_of_box)[\w▁]+\|>|</s>|<eos>|<end_of_turn>|```\w*|(?i:</?(?:final_?)?(?:{_LABEL})>)"
)
# Each pattern is replaced, in this order. Every kind of box becomes square brackets.
_DECORATION = {
    r"\\(?:text|math)[a-z]*\{([^{}]*)\}": r"\1",
    r"\\boxed\{+([^{}]*)\}+|【([^【】]*)】|<\|begin_of_box\|>([^<]*)<\|end_of_box\|>": r"[\1\2\3]",
    r"\\[ ,;]": " ",
    "’": "'",
    r"\\[][()]|[`$\"“”「」]|(?<!\w)['_]+|(?<=\w)'(?!\w)|__": "",
    r"\*{2,}|(?<!\w)\*(?=\S)|(?<=\S)\*(?!\w)": "",  # but no bullet, and no sign for times
    r"(?m)^#+ (.*?):?$": r"\1:",  # a heading introduces what follows it
}
# The stop of a list's number or of an abbreviation ends no sentence.
_SENTENCE_END = re.compile(r"(?<!^\w)(?<!vs)(?<!\.\w)\. +(?![a-z])|[。!?] *")
_LEAD_IN = re.compile(
    r"(?:(?:so|therefore|thus|actually|所以|因此|综上),? ?)?"
    r"(?:(?:my |the |我的)?(?:(?:final|best|最终|最佳) ?)?"
    rf"(?:{_LABEL}|play|conclusion|结论|出牌)(?: is(?: to)?|是|为)?:? ?){{0,2}}"
    r"(?:(?:i(?:'ll| will| should|'m going to| choose to)?|let's) )?"
    r"(?:play|choose|pick|lead|move|go with)?"
    r"(?:我(?:选择?|决定|应该|要|会)?)?(?:选择|出|打)?:? ?",
    re.IGNORECASE,
)
_IN_BRACKETS = re.compile(r"([^][]*)\[+([^][]*)\]+")
_YES_OR_NO = {*YES, *NO} - {"不要"}  # which is also how one passes


def move_in(answer: str, world: Batch) -> str:
    """One of the legal moves, or an `IllegalMove` that says what is wrong with the answer."""
    if not isinstance(answer, str):
        raise BadInput(f"an answer is text, not {quoted(answer)}")
    if not (legal := world.legal_moves()):
        raise IllegalMove("the game is over", "本局已经结束")
    text, listed = plain_text(answer).strip(), {f"[{move}]": move for move in legal}
    if re.fullmatch(r"\[[^][]*\]", text) and re.search(r"[\n.!。>}]", text) and text not in listed:
        text = text[1:-1]  # TextArena's ActionFormattingWrapper puts brackets around anything
    text = _OTHER_MARK.sub("", _without_thinking(text)).strip()
    *_, above, last = "", "", *map(str.strip, text.splitlines())
    if above != last and any({above, last} <= {*each} for each in (listed, legal)):
        raise IllegalMove("it ends in a list, and not in one move", "结尾列出了不止一个着法")
    if last in listed:  # before decoration is dropped, which a game's moves may look like
        return listed[last]
    return _only_move(_phrases_of_json(text) or _phrases_of_ending(text), world)


def _without_thinking(text: str) -> str:
    """A server may leave out the mark that starts it, and a model may never end it."""
    kept, start, is_thinking = list[str](), 0, False
    for mark in _THINKING_MARK.finditer(text):
        if not is_thinking and mark["start"]:
            kept.append(text[start : mark.start()])
        elif not is_thinking:
            kept.clear()
        start, is_thinking = mark.end(), bool(mark["start"])
    is_mentioned = is_thinking and kept[-1].rpartition("\n")[2].strip()  # within a line of prose
    return "" if is_thinking and not is_mentioned else "\n".join([*kept, text[start:]])


def _phrases_of_json(text: str) -> list[str]:
    """What may spell the move of an object that starts a line and ends the text."""
    try:
        fields = json.loads(text[text.rfind("\n{") + 1 :], object_pairs_hook=tuple, strict=False)
    except (ValueError, RecursionError):
        return []
    if not isinstance(fields, tuple):
        return []
    moves = [value for key, value in fields if _KEY.fullmatch(key)]
    # Some harnesses teach {"action": {"type": "play", "cards": [...]}}, or its flat form.
    if len(moves) == 1 and isinstance(moves[0], tuple):
        fields = moves[0]
        moves = [dict(fields).get("type", "")]
    if moves == ["play"]:
        moves = [dict(fields).get("cards", "")]
    if len(moves) != 1:
        raise IllegalMove('its JSON must have one "move"', 'JSON 里必须恰好有一个 "move"')
    if not (phrases := _after_lead_in(move := _words(moves[0]).strip("[] "))):
        return []
    # Another field may hold a part of the move, such as a kicker.
    longer = [f"{move} {_words(value)}" for _, value in fields if value is not moves[0]]
    return [*(each for each in longer if len(each) <= _LONGEST_ATTEMPT), *phrases]


def _words(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _phrases_of_ending(text: str) -> list[str]:
    """What may spell the move of the last sentence."""
    for pattern, replacement in _DECORATION.items():
        text = re.sub(pattern, replacement, text)
    before, _, line = text.strip().rpartition("\n")
    line = " ".join(line.split()).rstrip(".!。: ")
    start = max((each.end() for each in _SENTENCE_END.finditer(line)), default=0)
    before, sentence = f"{before}\n{line[:start]}".strip(), line[start:]
    if before.endswith(":") and not sentence.startswith("["):
        sentence = f"{before.splitlines()[-1].strip()} {sentence}"
    if brackets := _IN_BRACKETS.fullmatch(sentence):
        return _after_lead_in(brackets[2]) if _LEAD_IN.fullmatch(brackets[1]) else []
    phrases = _after_lead_in(sentence)
    is_an_aside = phrases == [sentence] and (before.endswith("?") or sentence.startswith("("))
    has_an_article = re.search(r"\ba [\dTJQKA]", sentence)  # which would pass for an ace
    if is_an_aside or has_an_article:
        return []
    return [each for each in phrases if each.lower() not in _YES_OR_NO]


def _after_lead_in(sentence: str) -> list[str]:
    """Each rest that a lead-in leaves, longest first, since a move may begin as a lead-in ends."""
    if len(sentence) > _LONGEST_SENTENCE:
        return []
    cuts = (each.start() for each in re.finditer(r"(?a)(?<![\w'])(?=\S)|(?=[^ -~])", sentence))
    return [sentence[cut:].strip() for cut in cuts if _LEAD_IN.fullmatch(sentence[:cut].lstrip())]


def _only_move(phrases: list[str], world: Batch) -> str:
    no_move = IllegalMove("it does not end in a move and nothing else", "结尾不是一个单独的着法")
    moves, fault = set(), no_move
    for phrase in phrases:
        try:
            # Both parts of "hit (要牌)" must be the same move.
            moves |= {_legal_move(part, world) for part in re.findall(r"[^() ][^()]*", phrase)}
        except IllegalMove as error:
            fault = error if len(phrase.encode(errors="replace")) <= _LONGEST_ATTEMPT else no_move
    if len(moves) != 1:
        raise no_move if moves else fault
    return moves.pop()


def _legal_move(phrase: str, world: Batch) -> str:
    game, state = world.game, world.state()
    actions = game.actions_for(state, phrase.strip())
    return next(move for move in world.legal_moves() if game.actions_for(state, move) == actions)
