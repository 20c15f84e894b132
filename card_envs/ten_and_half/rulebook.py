"""The rules of Ten and a Half in words."""

from typing import Any

from card_envs.core.language import Language, say

_ENGLISH = """\
Ten and a Half is played by a player (seat 0) and a dealer (seat 1), with one shuffled deck of 52 \
cards. All cards are dealt face up. The goal is a total closer to 10.5 than the other side's, \
without going over. A total over 10.5 is bust.
An ace counts 1, the cards from 2 to {highest} count their number, and {halves} count 0.5.
1. The player takes a card.
2. If the dealer is under 10.5, it may take one card, even if the player has just gone bust.
3. If the player is under 10.5, it either hits, which goes back to step 1, or stands. It has this \
choice even if the dealer is bust.
4. Unless the player is bust, the dealer may then go on taking cards while it is under 10.5.
If just one side is bust, that side loses. If neither is, the higher total wins. Equal totals are \
a draw, and so are two busts. A win earns 1, a draw 0 and a loss -1.
A move is written "hit" to take a card, or "stand" to take none."""

_CHINESE = """\
十点半由玩家（座位 0）和庄家（座位 1）对局，使用一副洗好的 52 张牌，所有发出的牌都是明牌。\
目标是让自己的点数比对方更接近 10.5，但不能超过。超过 10.5 即爆牌。
A 算 1 点，2 到 {highest} 按牌面计点，{halves} 算 0.5 点。
1. 玩家拿一张牌。
2. 庄家若不足 10.5 点，可以拿一张牌，即使玩家刚刚爆牌也可以。
3. 玩家若不足 10.5 点，可以要牌（回到第 1 步）或停牌，即使庄家已经爆牌，也仍有这个选择。
4. 玩家没有爆牌时，庄家在不足 10.5 点时可以继续要牌。
只有一方爆牌，则该方输；都没有爆牌，则点数大的一方赢；点数相同或双方都爆牌为平局。\
获胜得 1 分，平局得 0 分，失败得 -1 分。
着法写作 hit（要牌）或 stand（停牌）。"""

DEALERS_RULE = (
    "Your opponent follows a fixed rule. Whenever it has the choice, it hits if its total is lower "
    "than yours, even if you are bust, and otherwise it stands.",
    "你的对手按固定规则行动：每当它可以选择时，只要点数比你小就要牌（即使你已经爆牌），否则停牌。",
)


def rules_text(game: Any, language: Language) -> str:
    highest, halves = (9, "10, J, Q, K") if game.ten_is_half else (10, "J, Q, K")
    return say(language, _ENGLISH, _CHINESE).format(highest=highest, halves=halves)
