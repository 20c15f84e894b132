"""Parses the ways in which people and other programs write Dou Dizhu's moves."""

import re
from itertools import product

from card_envs.core.language import as_typed

from .counts import RANK_NAMES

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


def readings(move: str) -> list[str]:
    """The sets of ranks that the text may mean, with the plainest first."""
    text = re.sub(r"\b([BR])J\b", r"\1", as_typed(move).upper(), flags=re.ASCII)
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


def _written_out(match: re.Match[str]) -> str:
    copies, written = _COPIES[match[1]], 1 + len(match[3])
    return f" {_NUMERALS.get(match[2], match[2]) * copies} " if written in (1, copies) else match[0]
