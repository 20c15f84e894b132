"""The rules of Dou Dizhu in words."""

from typing import Any

from card_envs.core.language import Language, say

_ENGLISH = """\
Dou Dizhu is played by seats 0, 1 and 2, with 54 cards. One seat is the landlord, and the other \
two are the peasants, who are partners. The goal is to play all your cards first: the first empty \
hand wins for its side.
From low to high the ranks are 3 4 5 6 7 8 9 T J Q K A 2 B R. T is the 10, B is the small joker \
(BJ on the table), and R is the big joker (RJ). Suits do not matter.
Each seat gets 17 cards. {landlord} The landlord shows the three bottom cards and takes them.
The landlord leads first, and turns go round in seat order. The leader plays any move, and may \
not pass. Each later seat passes, or beats the last move with one of the same kind and length \
and a higher main rank. After two passes in a row, the seat that played last leads again.
The kinds of move:
- a solo (3), a pair (33), a trio (333), or a trio with a solo (3335) or with a pair (33355);
- a chain of five or more solos (34567), three or more pairs (334455), or two or more trios \
(333444), within 3 to A;
- a plane, which is a chain of trios with as many solos (33344479) or as many pairs (3334447799);
- four of a rank with two solos (333357) or two pairs (33335577);
- a bomb (3333), which beats every other kind but the rocket, and the rocket (BR), which beats all.
The added solos and pairs do not count for a move's rank.
{reward}
A move is written as its ranks without suits, such as "3555" or "TJQKA", or as "pass"."""

_CHINESE = """\
斗地主由座位 0、1、2 三人对局，使用 54 张牌。一人是地主，另外两人是农民，农民互为队友。\
目标是先出完手牌：谁先出完，谁的一方获胜。
点数从小到大是 3 4 5 6 7 8 9 T J Q K A 2 B R，其中 T 是 10，B 是小王，R 是大王。花色不影响大小。
每人发 17 张牌。{landlord}地主亮出三张底牌并收入手中。
地主先出，然后按座位顺序轮流。首出的人必须出牌，牌型不限。其后的人可以不出，\
或者用牌型和长度相同、主牌更大的牌压过上一手牌。连续两人不出后，由最后出牌的人重新首出。
牌型：
- 单张（3）、对子（33）、三张（333）、三带一（3335）、三带一对（33355）；
- 至少五张的顺子（34567）、至少三对的连对（334455）、至少两组的连续三张（333444），只能用 3 到 A；
- 飞机，即连续三张带同样组数的单张（33344479）或对子（3334447799）；
- 四带两张（333357）或四带两对（33335577）；
- 炸弹（3333）大过王炸以外的其他牌型，王炸（BR）最大。
带的牌不影响大小。
{reward}
着法只写点数，不写花色，例如 3555 或 TJQKA。不出牌时，着法是 pass（局面中显示为“不要”）。"""

_BIDDING = (
    'From seat 0 on, each seat bids once: "bid 0" to pass, or "bid 1" to "bid 3", above the '
    "highest bid so far. The highest bidder is the landlord. If nobody bids, everyone earns 0.",
    "从座位 0 起每人叫一次分：bid 0 是不叫，bid 1 到 bid 3 必须高于此前的叫分。"
    "叫分最高的人是地主；都不叫则各得 0 分。",
)
_NO_BIDDING = "Seat 0 is the landlord, at a bid of 1.", "座位 0 是地主，叫分为 1。"
_FOR_THE_WIN = (
    "A win earns 1 and a loss -1, whatever the stake.",
    "获胜得 1 分，失败得 -1 分，与分值无关。",
)
_FOR_SCORE = (
    "The landlord wins or loses twice the stake, and each peasant the stake. The stake is the bid, "
    "doubled for each bomb or rocket.",
    "地主赢或输两倍的分值，每个农民赢或输一倍的分值。分值起初等于叫分，每出一个炸弹或王炸就翻倍。",
)
_SPRING = (
    " It doubles again if the peasants play no card, or the landlord plays only its first move.",
    "农民一张未出，或地主只出了第一手牌，分值再翻倍。",
)


def rules_text(game: Any, language: Language) -> str:
    for_score = say(language, *_FOR_SCORE) + (say(language, *_SPRING) if game.bidding else "")
    return say(language, _ENGLISH, _CHINESE).format(
        landlord=say(language, *(_BIDDING if game.bidding else _NO_BIDDING)),
        reward=for_score if game.reward == "score" else say(language, *_FOR_THE_WIN),
    )
