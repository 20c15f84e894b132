"""Spider Solitaire in plain Python, from the manual's rules and with no code of the package."""

import itertools

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
SUITS = "SHCD"


def rank(card):
    return RANKS.index(card[:-1])


def follows(card, below):
    return card[-1] == below[-1] and rank(card) + 1 == rank(below)


def is_run(cards):
    return all(follows(card, below) for below, card in itertools.pairwise(cards))


def full_deck(suits):
    return [name + suit for suit in SUITS[:suits] for name in RANKS] * (8 // suits)


class Model:
    def __init__(self, down, up, stock, finished=(), build="any_suit", deal_on_empty=False):
        self.down, self.up = [list(each) for each in down], [list(each) for each in up]
        self.stock, self.finished = list(stock), list(finished)
        self.build, self.deal_on_empty = build, deal_on_empty

    @classmethod
    def dealt(cls, deck, **options):
        cards = iter(deck)
        columns = [[next(cards) for _ in range(length)] for length in [6] * 4 + [5] * 6]
        return cls([c[:-1] for c in columns], [c[-1:] for c in columns], cards, **options)

    def tail(self, column):
        cards, length = self.up[column], 0
        while length < len(cards) and is_run(cards[-length - 1 :]):
            length += 1
        return length

    def fits(self, card, target):
        if not self.up[target]:
            return True
        onto = self.up[target][-1]
        return follows(card, onto) if self.build == "same_suit" else rank(card) + 1 == rank(onto)

    def legal_moves(self):
        moves = [
            f"{source + 1} {target + 1} {count}"
            for source in range(10)
            for count in range(1, self.tail(source) + 1)
            for target in range(10)
            if target != source and self.fits(self.up[source][-count], target)
        ]
        on_table = sum(map(len, self.down + self.up))
        if self.stock and (self.deal_on_empty or all(self.up) or on_table < 10):
            moves.append("deal")
        return moves

    def play(self, move):
        if move == "deal":
            for cards in self.up:
                cards.append(self.stock.pop(0))
        else:
            source, target, count = map(int, move.split())
            self.up[target - 1] += self.up[source - 1][-count:]
            del self.up[source - 1][-count:]
        for down, up in zip(self.down, self.up, strict=True):
            if len(up) >= 13 and is_run(up[-13:]):
                self.finished.append(up[-1][-1])
                del up[-13:]
            if down and not up:
                up.append(down.pop())

    def won(self):
        return len(self.finished) == 8

    def progress(self):
        joins = sum(follows(b, a) for up in self.up for a, b in itertools.pairwise(up))
        return 44 - sum(map(len, self.down)) + joins + 12 * len(self.finished)

    def observation(self):
        """The manual's table of fields."""
        cards = [(4 * rank(card) + SUITS.index(card[-1]) + 1) / 52 for up in self.up for card in up]
        return [
            *cards,
            *[0] * (104 - len(cards)),
            *(len(down) / 5 for down in self.down),
            *(len(up) / 78 for up in self.up),
            *(self.tail(column) / 12 for column in range(10)),
            *((rank(up[-1]) + 1) / 13 if up else 0 for up in self.up),
            *((SUITS.index(up[-1][-1]) + 1) / 4 if up else 0 for up in self.up),
            len(self.stock) / 50,
            *(self.finished.count(suit) / 8 for suit in SUITS),
        ]


def action_of(move):
    """The manual's formula."""
    if move == "deal":
        return 1080
    source, target, count = map(int, move.split())
    others = [column for column in range(1, 11) if column != source]
    return ((source - 1) * 9 + others.index(target)) * 12 + count - 1
