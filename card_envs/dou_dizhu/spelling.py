"""The one reader of Dou Dizhu's cards, as people and other programs write hands and moves."""

import re
from collections.abc import Callable
from itertools import product

from card_envs.core.cards import card_named, card_words
from card_envs.core.checks import quoted
from card_envs.core.language import IllegalMove, as_typed

from .counts import RANK_NAMES, RANK_OF_CARD

RANK_OF_CODE = dict(zip([*range(3, 15), 17, 20, 30], RANK_NAMES, strict=True))
"""DouZero's card numbers."""
_RANK_OF_NUMBER = {str(code): rank for code, rank in RANK_OF_CODE.items()}

_PASSES = ("pass", "p", "不要", "不出", "过", "要不起")
_NUMERALS = dict(zip("零一二两三四五六七八九十", "01223456789T", strict=True))
_BID = re.compile(r"(bid|叫)? ?(-?\d{1,9}|[零一二两三]) ?(分)?")

_WORDS = {
    **dict.fromkeys(("王炸", "火箭", "双王", "对王"), " B R "),
    "小王": " B ",
    "大王": " R ",
    "10": "T",
    "X": " B ",  # as DouZero writes it
}
_COPIES = {"对": 2, "对子": 2, "一对": 2} | {
    number + unit: copies
    for copies, numbers in enumerate(("一1", "两2", "三3", "四4"), start=1)
    for number in numbers
    for unit in "个张"
}
_ENGLISH_COPIES = {
    "SINGLE": 1,
    "ONE": 1,
    "PAIR": 2,
    "TWO": 2,
    "TRIO": 3,
    "TRIPLE": 3,
    "THREE": 3,
    "FOUR": 4,
}
_IN_ENGLISH = re.compile(rf"\b(?:A )?({'|'.join(_ENGLISH_COPIES)})(?: OF)? ([2-9TJQKA])(?:'?S)?\b")
# A count and then a rank, which may be repeated: 对3 and 对33 both mean one pair.
_COUNTED = re.compile(rf"({'|'.join(_COPIES)}) ?([2-9TJQKA二三四五六七八九十])(\2*)")
_DIAMONDS = re.compile(r"(?<=[2-9TJQKA])D")
_OTHER_SUITS = re.compile(r"(?<=[2-9TJQKA])[SHC]|[♠♥♣♦♤♡♧♢]|黑桃|红桃|红心|梅花|草花|方块|方片")
_FILLERS = re.compile(r"^出|[ ,、;+带]")


def is_pass(move: str) -> bool:
    return as_typed(move) in _PASSES


def bid_in(move: str, bidding: bool) -> int | None:
    """Only in the bidding does a bare number or a pass mean a bid."""
    typed = as_typed(move)
    if typed == "不叫" or (bidding and typed in _PASSES):
        return 0
    match = _BID.fullmatch(typed)
    if match and (match[1] or match[3] or (bidding and len(typed) == 1)):
        return int(_NUMERALS.get(match[2], match[2]))
    return None


def ranks_in(text: str, is_possible: Callable[[str], bool]) -> str:
    """The only possible reading. If there is none, the plainest, for the caller to say why."""
    found = readings(text)
    possible = {_low_to_high(each): each for each in found if is_possible(each)}
    if len(possible) > 1:
        one, other, *_ = possible
        raise IllegalMove(
            f"{quoted(text)} can be read as {one} or as {other}; write the one that you mean, "
            "in which B is the small joker, R the big joker and J a jack",
            f"{quoted(text)} 可能是 {one}，也可能是 {other}，请照此写明（B 是小王，R 是大王）",
        )
    return next(iter([*possible.values(), *found]), "")


def spelt(ranks: str) -> str:
    """Text that has only these ranks for a reading, in their order."""
    return re.sub("(?<=[BR])J", " J", ranks)


def readings(text: str) -> list[str]:
    """The ranks that the text may mean, with the plainest first."""
    words = card_words(as_typed(text).strip("[]"))
    if words and all(word in _RANK_OF_NUMBER for word in words):
        return ["".join(map(_RANK_OF_NUMBER.__getitem__, words))]
    named = named_cards(text)
    if len(named) > 1:
        return [named]
    # One word, such as AD, may be a card or be DouZero's letters for two.
    return [*filter(None, dict.fromkeys([named, *readings_by_letter(text)]))]


def named_cards(text: str) -> str:
    """The ranks, if each word is a card as a deck names it."""
    cards = [card_named(word) for word in card_words(as_typed(text))]
    ranks = [RANK_NAMES[RANK_OF_CARD[card]] for card in cards if card is not None]
    return "".join(ranks) if len(ranks) == len(cards) else ""


def readings_by_letter(written: str) -> list[str]:
    text = re.sub(r"\b([BR])J\b", r"\1", as_typed(written).upper(), flags=re.ASCII)
    for word, ranks in _WORDS.items():
        text = text.replace(word, ranks)
    text = _IN_ENGLISH.sub(lambda match: f" {match[2] * _ENGLISH_COPIES[match[1]]} ", text)
    text, suits = _OTHER_SUITS.subn(" ", _COUNTED.sub(_written_out, text))
    # D is diamonds after a rank, and DouZero's big joker anywhere.
    text, diamonds = _DIAMONDS.subn(" ", text)
    text = text.replace("D", "R ") + " "
    jokers = ["", "R"] if diamonds and not suits else [""]
    # Inside a longer word, BJ may mean the small joker, or that joker and a jack. So may RJ.
    found = (
        text.replace("BJ", small).replace("RJ", big) + joker
        for small, big, joker in product(("BJ", "B"), ("RJ", "R"), jokers)
    )
    unique = dict.fromkeys(_FILLERS.sub("", each) for each in found)
    return [each for each in unique if each and set(each) <= set(RANK_NAMES)]


def _low_to_high(ranks: str) -> str:
    return "".join(sorted(ranks, key=RANK_NAMES.index))


def _written_out(match: re.Match[str]) -> str:
    copies, written = _COPIES[match[1]], 1 + len(match[3])
    return f" {_NUMERALS.get(match[2], match[2]) * copies} " if written in (1, copies) else match[0]
