"""Dou Dizhu as text."""

from collections import Counter
from collections.abc import Iterable

from ..cards import BIG_JOKER, NAMES, SMALL_JOKER
from ..language import Language, say
from ..state import State
from .actions import MAIN_CARDS, NOTHING
from .counts import RANK_NAMES, RANK_OF_CARD, to_text
from .rules import DEALT, NOBODY, SEATS

_CHINESE_JOKERS = {SMALL_JOKER: "小王", BIG_JOKER: "大王"}


def _high_to_low(cards: Iterable[int]) -> list[int]:
    return sorted(cards, key=lambda card: (-RANK_OF_CARD[card], card))


def bottom(state: State) -> list[int]:
    """The bottom cards, from high to low. No seat sees them until there is a landlord."""
    return _high_to_low(state.deck[DEALT:].tolist())


def hand(state: State, seat: int) -> list[int]:
    """A seat's cards, from high to low. Of a rank, bottom cards count as played first."""
    dealt = _high_to_low(state.deck[seat:DEALT:SEATS].tolist())
    played = Counter(to_text(state.played[seat]))
    kept = []
    for card in (bottom(state) if seat == state.landlord else []) + dealt:
        rank = RANK_NAMES[RANK_OF_CARD[card]]
        played[rank] -= 1
        if played[rank] < 0:
            kept.append(card)
    return _high_to_low(kept)


def cards_text(cards: Iterable[int], language: Language) -> str:
    return " ".join(say(language, NAMES[c], _CHINESE_JOKERS.get(c, NAMES[c])) for c in cards)


def last_move(state: State, seat: int) -> str | None:
    """What the seat did on its latest turn of play: ranks, "pass", or None if it has had none."""
    gone_out = state.hands[state.seat] == 0
    cards = state.latest[(state.seat - seat - (0 if gone_out else 1)) % SEATS]
    return None if cards == NOTHING else to_text(cards) or "pass"


def _move_text(move: str, language: Language) -> str:
    return say(
        language, move, move.replace("pass", "不要").replace("B", "小王").replace("R", "大王")
    )


def _seat_name(state: State, seat: int, language: Language) -> str:
    name = say(language, f"Seat {seat}", f"座位 {seat}")
    if state.landlord == NOBODY:
        return name
    if seat == state.landlord:
        return name + say(language, " (landlord)", "（地主）")
    return name + say(language, " (peasant)", "（农民）")


def _seat_lines(state: State, seat: int, shown: bool, language: Language) -> list[str]:
    cards, bid = hand(state, seat), state.bids[seat]
    plural = "" if len(cards) == 1 else "s"
    facts = [say(language, f"{len(cards)} card{plural}", f"{len(cards)} 张")]
    if bid != NOTHING:
        facts.append(say(language, f"bid {bid}", f"叫 {bid} 分" if bid else "不叫"))
    if move := last_move(state, seat):
        facts.append(say(language, "last move ", "上一手 ") + _move_text(move, language))
    if state.over:
        facts.append(say(language, "score ", "得分 ") + f"{state.scores[seat]:+d}")
    marker = ">" if seat == state.seat and not state.over else " "
    name = _seat_name(state, seat, language)
    lines = [f"{marker} {name}{say(language, ': ', '：')}{say(language, ', ', '，').join(facts)}"]
    if shown and cards:
        lines.append(f"    {cards_text(cards, language)}")
    if shown and seat == state.seat and state.main != NOTHING:
        chosen = _move_text(to_text(MAIN_CARDS[state.main] + state.kickers), language)
        lines.append(
            say(language, f"    choosing kickers for {chosen}", f"    正在为 {chosen} 选带牌")
        )
    return lines


def text(state: State, seat: int | None, language: Language) -> str:
    face_up = seat is None or state.landlord != NOBODY
    cards = cards_text(bottom(state), language) if face_up else "?? ?? ??"
    stake = int(state.bid) << int(state.doublings)
    lines = [
        say(language, f"Bottom cards: {cards}   Stake: {stake}", f"底牌：{cards}   分值：{stake}")
    ]
    for each in range(SEATS):
        lines += _seat_lines(state, each, seat in (None, each), language)
    if state.to_beat_by != NOBODY and not state.over:
        move = _move_text(to_text(state.to_beat_cards), language)
        owner = state.to_beat_by
        lines.append(
            say(language, f"To beat: {move} of seat {owner}", f"要管：座位 {owner} 的 {move}")
        )
    return "\n".join(lines)
