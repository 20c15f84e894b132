"""The rules of Spider Solitaire in words."""

from typing import Any

from card_envs.core.language import Language, say

_ENGLISH = """\
Spider Solitaire is played alone, with 104 cards of {suits}. The goal is to build eight runs from \
king down to ace, each of one suit. Every finished run earns 1/8.{shaped}
The table has ten numbered columns. Each is shown from top to bottom, and its last card is the \
free one. ## is a face-down card. A card is its rank and its suit (S, H, C or D), as in 10H.
You may move the last cards of a column together, if they are face up and descend by one in one \
suit. Put them on an empty column, or on a free card {target} that is one rank above the highest \
of them. Nothing goes on an ace, and a king goes only to an empty column.
Instead you may deal, which puts one new card on every column. There are five deals.{no_deal}
A finished run at the end of a column leaves the table, and a free face-down card turns up. The \
game is lost if no move and no deal is left, and it is stopped if it goes on too long.
{moves} A deal is written "deal"."""

_CHINESE = """\
蜘蛛纸牌是单人游戏，使用{suits}的牌，共 104 张。目标是排成八组从 K 到 A 的同花色顺子，\
每完成一组得 1/8 分。{shaped}
桌面有十列，每列从上到下显示，最下面的一张是列尾。## 是暗牌。\
牌写作点数加花色（S、H、C、D），例如 10H。
一列末尾同花色且点数依次减 1 的明牌可以一起移动。可以移到空列，或者放在{target}列尾牌上，\
但那张牌的点数必须恰好比其中最大的牌大 1。A 上不能放牌，K 只能移到空列。
也可以发牌，即给每列加一张牌，共可发五次。{no_deal}
一列末尾排成的整组顺子会被收走，露出的暗牌会翻开。无法移动也无法发牌即失败，步数过多时游戏会被中止。
{moves}发牌写作 deal。"""

HOW_TO_MOVE = (
    'A move is written as three numbers, FROM TO COUNT: "3 6 2" moves two cards from column 3 to '
    "column 6.",
    "着法写作三个数字“起始列 目标列 张数”：3 6 2 表示把第 3 列的两张牌移到第 6 列。",
)


def rules_text(game: Any, language: Language) -> str:
    suits = {
        1: ("one suit", "一种花色"),
        2: ("two suits", "两种花色"),
        4: ("four suits", "四种花色"),
    }
    is_same = game.build == "same_suit"
    target = ("of the same suit", "同花色的") if is_same else ("of any suit", "任意花色的")
    no_deal = say(
        language,
        " You may not deal while a column is empty, unless fewer than ten cards are on the table.",
        "有空列时不能发牌，除非桌面上不足十张牌。",
    )
    shaped = say(
        language,
        " You also earn 1/128 for each card turned up, and for each that lies on the next higher "
        "card of its suit.",
        "每翻开一张牌，或每有一张牌接在同花色且点数恰好大 1 的牌上，另得 1/128 分。",
    )
    return say(language, _ENGLISH, _CHINESE).format(
        moves=say(language, *game.how_to_move),
        suits=say(language, *suits[game.suits]),
        target=say(language, *target),
        no_deal="" if game.deal_on_empty else no_deal,
        shaped=shaped if game.reward == "shaped" else "",
    )
