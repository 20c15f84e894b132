"""The rules of Jack Fishing in words."""

from typing import Any

from card_envs.core.language import Language, say

_ENGLISH = """\
Jack Fishing is played by seats 0 and 1, who each start with a face-down pile of 27 cards. The \
goal is to leave the other seat without cards: a seat whose pile is empty after its turn loses. \
A win earns 1 and a loss -1. A game that goes on too long is stopped, and earns 0.
The seats take turns to lay one card at the end of the row on the table.
- A jack takes the whole row, unless the row was empty.
- Any other card whose rank is already in the row takes the matching card, itself, and all cards \
between them. The two jokers match each other.
The cards that a seat takes go under its pile.
{move}"""

_CHINESE = """\
丁钩钓鱼由座位 0 和座位 1 对局，每人有一叠 27 张的暗牌。目标是让对方无牌可出：\
行动之后没有牌的一方输。获胜得 1 分，失败得 -1 分；步数过多时游戏会被中止，得 0 分。
双方轮流把一张牌接在桌面牌列的末尾。
- 出 J 就收走整列牌，除非桌面原本没有牌。
- 出其他牌时，如果牌列中已有相同点数的牌，就收走这两张牌和它们之间的所有牌。两张王算作相同点数。
收走的牌放到自己那叠牌的最下面。
{move}"""

_UNSEEN = (
    'You always lay your top card without looking at it. That move is written "play 1".',
    "每次只能不看牌面地出最上面一张，着法写作 play 1。",
)
_CHOSEN = (
    "You see your top three cards, numbered 1 to 3, and lay any of them. A move is written "
    '"play 1", "play 2" or "play 3".',
    "你可以看到自己最上面的三张牌（编号 1 到 3），并任选一张打出。"
    "着法写作 play 1、play 2 或 play 3。",
)


def rules_text(game: Any, language: Language) -> str:
    move = say(language, *(_CHOSEN if game.hand_size > 1 else _UNSEEN))
    return say(language, _ENGLISH, _CHINESE).format(move=move)
