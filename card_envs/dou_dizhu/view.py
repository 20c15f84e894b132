"""Dou Dizhu as text."""

from collections import Counter
from collections.abc import Callable, Iterable

from card_envs.core.language import Language, say
from card_envs.render.text import (
    FACE_DOWN,
    aligned,
    cards_text,
    count_text,
    numbered_seat,
    turn_mark,
)

from .actions import MAIN_CARDS, NOTHING
from .counts import RANK_NAMES, RANK_OF_CARD, WHOLE_DECK, to_text
from .rules import DEALT, NOBODY, SEATS, DouDizhuState

Write = Callable[[list[int], Language], str]


def _high_to_low(cards: Iterable[int]) -> list[int]:
    return sorted(cards, key=lambda card: (-RANK_OF_CARD[card], card))


def bottom(state: DouDizhuState) -> list[int]:
    """The bottom cards, from high to low. No seat sees them until there is a landlord."""
    return _high_to_low(state.deck[DEALT:].tolist())


def hand(state: DouDizhuState, seat: int) -> list[int]:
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


def last_move(state: DouDizhuState, seat: int) -> str | None:
    """What the seat did on its latest turn of play: ranks, "pass", or None if it has had none."""
    gone_out = state.hands[state.seat] == 0
    cards = state.latest[(state.seat - seat - (0 if gone_out else 1)) % SEATS]
    return None if cards == NOTHING else to_text(cards) or "pass"


def move_in_words(move: str, language: Language) -> str:
    if move.startswith("bid"):
        return say(language, move, "不叫" if move == "bid 0" else f"叫 {move[-1]} 分")
    return say(
        language, move, move.replace("pass", "不要").replace("B", "小王").replace("R", "大王")
    )


def as_ranks(cards: list[int], language: Language) -> str:
    """In the notation of moves, with a gap between the ranks."""
    ranks = Counter(RANK_NAMES[RANK_OF_CARD[card]] for card in reversed(cards))
    return move_in_words(" ".join(rank * count for rank, count in ranks.items()), language)


def unseen_counts(state: DouDizhuState, seat: int) -> dict[str, int]:
    """The cards of each rank that the seat does not hold, and that nobody has played."""
    cards = to_text(WHOLE_DECK - int(state.hands[seat] + state.played.sum()))
    return {rank: cards.count(rank) for rank in RANK_NAMES}


def stake(state: DouDizhuState) -> int:
    return int(state.bid) << int(state.doublings)


def half_chosen(state: DouDizhuState) -> str:
    """The ranks that the seat to act has chosen so far, in the middle of a move."""
    return "" if state.main == NOTHING else to_text(MAIN_CARDS[state.main] + state.kickers)


def role(state: DouDizhuState, seat: int, language: Language) -> str:
    if state.landlord == NOBODY:
        return ""
    if seat == state.landlord:
        return say(language, "landlord", "地主")
    return say(language, "peasant", "农民")


def _seat_row(state: DouDizhuState, seat: int, language: Language) -> list[str]:
    bid, move = state.bids[seat], last_move(state, seat)
    return [
        turn_mark(state, seat) + numbered_seat(seat, language),
        role(state, seat, language),
        count_text(len(hand(state, seat)), language),
        "" if bid == NOTHING else move_in_words(f"bid {bid}", language),
        say(language, "last move ", "上一手 ") + move_in_words(move, language) if move else "",
        say(language, "score ", "得分 ") + f"{state.scores[seat]:+d}" if state.over else "",
    ]


def _hand_lines(state: DouDizhuState, seat: int, language: Language, write: Write) -> list[str]:
    cards = hand(state, seat)
    lines = [write(cards, language)] if cards else []
    if seat == state.seat and (chosen := move_in_words(half_chosen(state), language)):
        lines.append(say(language, f"choosing kickers for {chosen}", f"正在为 {chosen} 选带牌"))
    return [f"    {line}" for line in lines]


def text(
    state: DouDizhuState, seat: int | None, language: Language, write: Write = cards_text
) -> str:
    face_up = seat is None or state.landlord != NOBODY
    cards = write(bottom(state), language) if face_up else " ".join([FACE_DOWN] * 3)
    lines = [say(language, "Bottom cards: ", "底牌：") + cards]
    if stake(state):
        lines[0] += say(language, "   Stake: ", "   分值：") + str(stake(state))
    for each, line in enumerate(aligned([_seat_row(state, s, language) for s in range(SEATS)])):
        is_shown = state.open_hands or seat in (None, each)
        lines += [line, *(_hand_lines(state, each, language, write) if is_shown else [])]
    if state.to_beat_by != NOBODY and not state.over:
        move = move_in_words(to_text(state.to_beat_cards), language)
        owner = state.to_beat_by
        lines.append(
            say(language, f"To beat: {move} of seat {owner}", f"要管：座位 {owner} 的 {move}")
        )
    return "\n".join(lines)
