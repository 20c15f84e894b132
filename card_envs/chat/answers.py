"""Finds the move in a language model's answer.

The ways of naming a move are tried from the most deliberate to the least. The first that the
answer uses decides, and if it names two different moves, the answer is refused.
"""

import re
from collections.abc import Iterator

from card_envs.core.checks import plain_text, quoted
from card_envs.core.language import IllegalMove, as_typed
from card_envs.players.turns import Turn

_LONGEST_ENDING = 4000  # the characters that are read, so that no answer takes long
_DECORATION = re.compile(r"\\(?:text|mathrm|textbf)|[*`$]|(?<!\w)'|'(?!\w)|[\"“”「」]")
# In "I play a 7", the "a" is no ace.
_ARTICLE = re.compile(r"\b((?:[Pp]lay|playing|lead|choose|with|plus|and) )a (?=[\dTJQKA])")

_KEY = r"(?:move|action|answer|choice|decision|着法|动作|答案|选择)"
_VERB = r"(?:play(?:ing)?|choose|pick|select|lead|make the move|move|go with|going with)"
_I_WILL = (
    r"(?:i(?:'ll| will| shall| should| must|'d like to|(?:'m| am) going to| want to|'m| am)?"
    r"|let's|let me)(?: (?:just|now|therefore))?(?: (?:choose|chose|decide|opt|have) to)?"
)
_CUE = (
    rf"(?:\b{_I_WILL}(?: {_VERB})?[ :]|(?:\b|(?<=[一-鿿])){_KEY}(?: is(?: to)?[ :]| ?:|[是为]:?)"
    r"|\bbest to |我(?:应该|决定|打算|选择|选|会|将|想)*:?)\s*"
)
# A sentence that only weighs a move, or that speaks against it.
_DOUBT = re.compile(
    r"(?:\b(?:if|unless|whether|could|might|may|can)\b|如果|假如|可以)[^,.;:!?。\n]*$"
    r"|(?:\b(?:not|never|than|instead of|over|or|versus|vs\.?|avoid)|n't|不|别|或者?|还是) ?"
    rf"(?:{_VERB} |出|选择?)?$"
    r"|(?:\b(?:last|previous|their|his|her|opponent's|dealer's|legal|possible) |上一[手步]的?)$"
)
_ALTERNATIVE = re.compile(r"\]? ?,? ?(?:or\b|/|\?|或|还是)")
_REMARK = re.compile(r" (?:is|would|seems)\b(?! (?:be )?(?:the |my )?(?:best|right|optimal|move))")
_END_OF_PHRASE = re.compile(
    r"[.!?;:。\n\]}(—]| - |$"
    r"|, ?(?!and\b(?! i)|with\b|plus\b|or\b|带|或|还是)(?=[a-z]{2}|i\b|[一-鿿])"
    r"| (?:because|since|as|so|which|for|now|here|this|again|me|please|on|at|and (?=[a-z]{3}|i\b)"
    r"|to (?!column)(?=[a-z]{2}))\b|因为"
)

_JSON = re.compile(rf"""["']\w*{_KEY}["']\s*:\s*(\[[^][]*\]|"[^"]*"|'[^']*'|\d+)""")
_BOXED = re.compile(
    rf"\\boxed\{{+([^{{}}]*)|<{_KEY}>([^<>]*)</"
    rf"|(?:final|最终) ?{_KEY}(?: is|是|为|(?= ?[:\n[])):?\s*(.+)"
)
_BRACKETS = re.compile(r"[\[【]([^][【】\n]*)[]】]")
_CUED, _ENDS_IN_CUE = re.compile(_CUE), re.compile(rf"{_CUE}(?:出|打)?:? ?$")
_LIKE_A_MOVE = re.compile(r"(?:出|bid)?(?:[\d ,tjqka]|(?<=\d)[shcd])+")
_LEADING_WORDS = re.compile(rf"^(?:{_CUE})?(?:{_VERB} |出|打)?(?:the |my )?")


def move_in(answer: str, turn: Turn) -> str:
    """One of `turn.legal_moves`, or an `IllegalMove` that says what is wrong with the answer."""
    text = re.split("<think(?:ing)?>", re.split("</think(?:ing)?>", answer)[-1])[0]
    text = _ARTICLE.sub(r"\1", plain_text(text.strip()[-_LONGEST_ENDING:]))
    text = text.lower().replace("’", "'")
    for phrases in _namings(text, turn):
        found = [_read(phrase, turn) for phrase in phrases]
        if len(distinct := [*{str(each): each for each in found}.values()]) > 1:
            one, other = (quoted(phrases[found.index(each)].strip()) for each in distinct[:2])
            raise IllegalMove(
                f"it names both {one} and {other}, and must name one move",
                f"同时写了 {one} 和 {other}，只能写一个着法",
            )
        if found and isinstance(found[0], IllegalMove):
            raise found[0]
        if found:
            return str(found[0])
    raise _no_move()


def _no_move() -> IllegalMove:
    return IllegalMove("it does not name one move as its choice", "没有明确写出要走哪一步")


def _namings(text: str, turn: Turn) -> Iterator[list[str]]:
    """For each way of naming a move, the phrases that the text names in that way."""

    def is_move(phrase: str) -> bool:
        return isinstance(_read(phrase, turn), str)

    def is_no_prose(phrase: str) -> bool:
        return is_move(phrase) or bool(_LIKE_A_MOVE.fullmatch(phrase))

    in_json, text = _JSON.findall(text), _DECORATION.sub("", text).strip()
    yield in_json
    if text.startswith("[") and _BRACKETS.fullmatch(text.replace("\n", " ")):
        text = text[1:-1]  # TextArena's wrapper puts brackets around whole sentences
    yield [text] if is_move(text) else []
    lines = [line.strip(" .。") for line in text.splitlines()]
    marked = [(rest, _phrase_at(rest, 0)) for rest in map("".join, _BOXED.findall(text))]
    yield [
        *filter(_BRACKETS.fullmatch, lines),
        *(phrase for rest, phrase in marked if phrase and _is_meant(rest, 0, len(phrase))),
    ]

    brackets = [each for each in _BRACKETS.finditer(text) if _is_meant(text, *each.span())]
    chosen = [
        each[1]
        for each in brackets
        if _ENDS_IN_CUE.search(text[max(each.start() - 60, 0) : each.start()])
        or (
            not text[each.end() :].strip(" .!。")
            and not text[: each.start()].rstrip(", ").endswith("]")
        )
    ]
    cued = [
        (each.start(), each.end(), _phrase_at(text, each.end())) for each in _CUED.finditer(text)
    ]
    meant = [p for start, end, p in cued if _is_meant(text, start, end + len(p))]
    yield [*chosen, *filter(is_no_prose, meant), *filter(is_move, lines[-1:])]
    yield [each[1] for each in brackets if not _REMARK.match(text, each.end())]
    # A sentence that opens with a bare number or letter is more likely a list's item.
    words = [as_typed(move) for move in turn.legal_moves if re.match("[a-z]{3}", move)]
    starts = [each.end() for each in re.finditer(r"^|[.!?,:\n] *", text)]
    opening = [(start, _phrase_at(text, start)) for start in starts]
    yield [p for start, p in opening if p in words and _is_meant(text, start, start + len(p))]
    yield [text] if 0 < len(text.split()) < 4 else []  # for the game's reason


def _phrase_at(text: str, start: int) -> str:
    end = _END_OF_PHRASE.search(text, start)
    return text[start : end.start() if end else None]


def _is_meant(text: str, start: int, end: int) -> bool:
    return not (_DOUBT.search(text[max(start - 80, 0) : start]) or _ALTERNATIVE.match(text, end))


def _read(phrase: str, turn: Turn) -> str | IllegalMove:
    """The legal move that a phrase spells, or why it spells none."""
    game, state = turn._table.game, turn._table.state()
    bare = _DECORATION.sub("", phrase).strip("[]【】{} \n")
    if bare in ("yes", "no") and bare not in turn.legal_moves:  # a person's answer to "Hit?"
        return _no_move()
    plain = re.sub(r" (?:and|with|plus) ", " ", _LEADING_WORDS.sub("", bare))
    for spelling in (bare, f"play {plain}", plain):
        try:
            actions = game.actions_for(state, spelling)
        except IllegalMove as error:
            fault = error
        else:
            return next(m for m in turn.legal_moves if game.actions_for(state, m) == actions)
    return fault
