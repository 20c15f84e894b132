"""The ids, with the game and the default options of each."""

from dataclasses import dataclass
from typing import Any

import gymnasium

from card_envs.core.checks import check_known
from card_envs.time_limit import SEAT_TIME_LIMIT


@dataclass(frozen=True)
class Entry:
    game: str
    step_limit: int | None
    options: dict[str, Any]

    def with_options(self, **options: Any) -> "Entry":
        return Entry(self.game, self.step_limit, self.options | options)


_TEN_AND_HALF = Entry(
    "card_envs.ten_and_half:TenAndHalf",
    None,
    {"ten_is_half": False, "seat": 0, "opponent": "dealer"},
)
_SPIDER = Entry(
    "card_envs.spider:Spider",
    1000,
    {"suits": 4, "build": "any_suit", "deal_on_empty": False, "reward": "runs"},
)
_DOU_DIZHU = Entry(
    "card_envs.dou_dizhu:DouDizhu",
    200,
    {"bidding": True, "seat": None, "opponent": "rule", "reward": "win"},
)
_JACK_FISHING = Entry(
    "card_envs.jack_fishing:JackFishing",
    5000,
    {"hand_size": 1, "deal": "alternate", "seat": 0, "opponent": "top"},
)

ENTRIES = {
    "TenAndHalf-v0": _TEN_AND_HALF,
    "SpiderSolitaire-v0": _SPIDER,
    "SpiderSolitaire1Suit-v0": _SPIDER.with_options(suits=1),
    "SpiderSolitaire2Suit-v0": _SPIDER.with_options(suits=2),
    "SpiderSolitaireSameSuit-v0": _SPIDER.with_options(build="same_suit", deal_on_empty=True),
    "DouDizhu-v0": _DOU_DIZHU,
    "DouDizhuNoBidding-v0": _DOU_DIZHU.with_options(bidding=False),
    "JackFishing-v0": _JACK_FISHING,
    "JackFishingChoice-v0": _JACK_FISHING.with_options(hand_size=3),
}


def bare_id(env_id: str) -> str:
    """A known id, without the prefix that Gymnasium allows."""
    name = env_id.removeprefix("card_envs:") if isinstance(env_id, str) else env_id
    check_known("id", [name], ENTRIES)
    return name


def find(env_id: str) -> Entry:
    return ENTRIES[bare_id(env_id)]


def register_all() -> None:
    for env_id, entry in ENTRIES.items():
        gymnasium.register(
            env_id,
            entry_point="card_envs.env:CardEnv",
            vector_entry_point="card_envs.vector:CardVectorEnv",
            max_episode_steps=entry.step_limit,
            additional_wrappers=SEAT_TIME_LIMIT if "opponent" in entry.options else (),
            kwargs={"game": entry.game, **entry.options},
        )
