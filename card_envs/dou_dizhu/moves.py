"""The moves of Dou Dizhu as text: ranks from low to high, `pass`, and `bid 0` to `bid 3`."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from card_envs.core.checks import quoted
from card_envs.core.language import IllegalMove

from . import spelling
from .actions import (
    ACTIONS,
    FIRST_BID,
    FIRST_KICKER,
    HIGHEST_BID,
    KICKER_COPIES,
    KICKERS,
    KIND,
    KINDS,
    MAIN_CARDS,
    NOTHING,
    PASS,
)
from .counts import RANK_NAMES, from_text, to_text
from .legal import TurnState, beats, first_move, next_move
from .rules import DouDizhuState


def _turn(state: DouDizhuState) -> TurnState:
    return TurnState(
        int(state.hands[state.seat]), int(state.to_beat), int(state.main), int(state.kickers)
    )


def _whole_moves(turn: TurnState) -> Iterator[tuple[int, int]]:
    move = first_move(turn)
    while move[0] < ACTIONS:
        yield move
        move = next_move(turn, *move)


@cache  # there are some 27,000
def _text(opening: int, kickers: int) -> str:
    if opening >= FIRST_BID:
        return f"bid {opening - FIRST_BID}"
    return "pass" if opening == PASS else to_text(MAIN_CARDS[opening] + kickers)


def moves_with_text(turn: TurnState) -> Iterator[tuple[str, int, int]]:
    """Each legal move's text, opening and kickers."""
    return ((_text(*move), *move) for move in _whole_moves(turn))


@lru_cache(maxsize=16)  # an agent is told the moves, and then answers with one
def _moves_by_text(turn: TurnState) -> dict[str, tuple[int, int]]:
    return {_text(*move): move for move in _whole_moves(turn)}


def legal_moves(state: DouDizhuState) -> list[str]:
    return [*_moves_by_text(_turn(state))]


def move_text(actions: Sequence[int]) -> str | None:
    opening, *kickers = map(int, actions)
    if len(kickers) < KICKERS[opening]:
        return None
    ranks = "".join(RANK_NAMES[action - FIRST_KICKER] for action in kickers)
    return _text(opening, from_text(ranks * KICKER_COPIES[opening]))


def actions_for(state: DouDizhuState, move: str) -> list[int]:
    turn = _turn(state)
    if listed := _moves_by_text(turn).get(move):
        return _actions(turn, *listed)
    bid = spelling.bid_in(move, bidding=turn.to_beat >= FIRST_BID)
    if turn.to_beat >= FIRST_BID:
        return [_bid_action(turn, bid, move)]
    if bid is not None:
        raise IllegalMove("no bid can be made once play has begun", "已经开始出牌，不能叫分")
    if spelling.is_pass(move):
        return [_pass_action(turn)]
    return _play_actions(state, _cards_meant(turn, move))


def _bid_action(turn: TurnState, bid: int | None, move: str) -> int:
    open_bids = [action - FIRST_BID for action, _ in _whole_moves(turn)]
    if bid in open_bids:
        return FIRST_BID + bid
    choices = ", ".join(f"'bid {each}'" for each in open_bids)
    if bid is not None and 0 < bid <= HIGHEST_BID:
        highest = turn.to_beat - FIRST_BID
        raise IllegalMove(
            f"a bid must be higher than {highest}; the choices are {choices}",
            f"叫分必须高于 {highest} 分，可选：{choices}",
        )
    raise IllegalMove(
        f"{quoted(move)} is no bid, and the bidding is not over; the choices are {choices}",
        f"现在是叫分阶段，无法识别 {quoted(move)}，可选：{choices}",
    )


def _pass_action(turn: TurnState) -> int:
    if turn.main != NOTHING:
        raise _does_not_complete(turn, "pass")
    if turn.to_beat == NOTHING:
        raise IllegalMove("the leader may not pass", "轮到你先出牌，必须出牌")
    return PASS


def _cards_meant(turn: TurnState, move: str) -> int:
    def is_a_move(ranks: str) -> bool:
        with contextlib.suppress(IllegalMove):
            return bool(_split(_cards_in_hand(turn, ranks)))
        return False

    if ranks := spelling.ranks_in(move, is_a_move):
        return _cards_in_hand(turn, ranks)
    raise IllegalMove(
        f"{quoted(move)} is no move; give ranks from {RANK_NAMES}, such as '3555', or 'pass'",
        f"无法识别 {quoted(move)}：请用 {RANK_NAMES} 写出点数（如 3555），不出则写 pass",
    )


def _cards_in_hand(turn: TurnState, word: str) -> int:
    hand = to_text(turn.hand)
    if lacking := Counter(word) - Counter(hand):
        missing = quoted("".join(sorted(lacking.elements(), key=RANK_NAMES.index)))
        raise IllegalMove(f"the hand {hand} lacks {missing}", f"手牌 {hand} 里缺少 {missing}")
    return from_text(word)


def _split(cards: int) -> tuple[int, int]:
    """The main part and the kickers of the move that is made of these cards."""
    for main, kickers in _whole_moves(TurnState(cards, NOTHING, NOTHING, 0)):
        if MAIN_CARDS[main] + kickers == cards:
            return main, kickers
    raise IllegalMove(
        f"{to_text(cards)} is no move: not a solo, pair, trio, chain (within 3 to A), bomb or "
        "rocket, nor a trio, plane or four with its kickers",
        f"{to_text(cards)} 不是有效的牌型",
    )


def _play_actions(state: DouDizhuState, cards: int) -> list[int]:
    turn = _turn(state)
    main, kickers = _split(cards)
    if turn.main != NOTHING and (main, kickers) not in _whole_moves(turn):
        raise _does_not_complete(turn, to_text(cards))
    if not beats(main, turn.to_beat):
        ours, theirs = KINDS[KIND[main]], KINDS[KIND[turn.to_beat]]
        move, on_table = to_text(cards), to_text(state.to_beat_cards)
        raise IllegalMove(
            f"{move} ({ours.english}) does not beat {on_table} ({theirs.english})",
            f"{move}（{ours.chinese}）管不上 {on_table}（{theirs.chinese}）",
        )
    return _actions(turn, main, kickers)


def _actions(turn: TurnState, main: int, kickers: int) -> list[int]:
    if not kickers:
        return [main]
    ranks = to_text(kickers - turn.kickers)[:: KICKER_COPIES[main]]
    opening = [main] if turn.main == NOTHING else []
    return opening + [FIRST_KICKER + RANK_NAMES.index(name) for name in ranks]


def _does_not_complete(turn: TurnState, move: str) -> IllegalMove:
    chosen, kind = _text(turn.main, turn.kickers), KINDS[KIND[turn.main]]
    return IllegalMove(
        f"{move} does not complete the {kind.english} begun with {chosen}; "
        "kickers are chosen from low to high",
        f"已经选了 {chosen}（{kind.chinese}），{move} 接不上；带牌要从小到大选",
    )
