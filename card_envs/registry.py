"""The ids: our own, and those that other packages register. This loads no game."""

import sys
import warnings
from dataclasses import asdict, dataclass, is_dataclass
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from card_envs.core.checks import BadInput, check_known, check_whole, quoted
from card_envs.wrappers import OnlyForMake

if TYPE_CHECKING:
    from card_envs.core.game import Game
    from card_envs.core.options import Setup


@dataclass(frozen=True)
class Entry:
    game: "str | type[Game]"
    step_limit: int | None
    options: dict[str, Any]
    wrapped_spec: EnvSpec | None = None
    """That of an id which a user registered with wrappers around one of ours."""

    def with_options(self, **options: Any) -> "Entry":
        return Entry(self.game, self.step_limit, self.options | options)


_TEN_AND_HALF = Entry(
    "card_envs.ten_and_half:TenAndHalf",
    step_limit=None,
    options={"ten_is_half": False, "seat": 0, "opponent": "dealer"},
)
_SPIDER = Entry(
    "card_envs.spider:Spider",
    step_limit=1000,
    options={"suits": 4, "build": "any_suit", "deal_on_empty": False, "reward": "runs"},
)
_COLUMNS = Entry(
    "card_envs.spider.columns:SpiderColumns",
    step_limit=1000,
    options=_SPIDER.options | {"reward": "shaped"},
)
_DOU_DIZHU = Entry(
    "card_envs.dou_dizhu:DouDizhu",
    step_limit=200,
    options={"bidding": True, "seat": None, "opponent": "rule", "reward": "win"},
)
_JACK_FISHING = Entry(
    "card_envs.jack_fishing:JackFishing",
    step_limit=5000,
    options={"hand_size": 1, "deal": "alternate", "seat": 0, "opponent": "top"},
)
OWN_ENTRIES = {
    "TenAndHalf-v0": _TEN_AND_HALF,
    "SpiderSolitaire-v0": _SPIDER,
    "SpiderSolitaire1Suit-v0": _SPIDER.with_options(suits=1),
    "SpiderSolitaire2Suit-v0": _SPIDER.with_options(suits=2),
    "SpiderSolitaireSameSuit-v0": _SPIDER.with_options(build="same_suit", deal_on_empty=True),
    "SpiderColumns-v0": _COLUMNS,
    "SpiderColumns1Suit-v0": _COLUMNS.with_options(suits=1),
    "SpiderColumns2Suit-v0": _COLUMNS.with_options(suits=2),
    "DouDizhu-v0": _DOU_DIZHU,
    "DouDizhuNoBidding-v0": _DOU_DIZHU.with_options(bidding=False),
    "JackFishing-v0": _JACK_FISHING,
    "JackFishingChoice-v0": _JACK_FISHING.with_options(hand_size=3),
}

ENTRIES: dict[str, Entry] = {}
_DERIVED: dict[str, tuple[EnvSpec, Entry | None]] = {}


def register(
    id: str,
    game: "type[Game] | Game | str",
    *,
    max_episode_steps: int | None = None,
    **defaults: Any,
) -> None:
    """Give an id the single, vector and PettingZoo envs, and every command.

    `game` is a subclass of `Game`, an instance of one, or "module:Class", which is imported when
    it is first used. `defaults` are the id's options.
    """
    if max_episode_steps is not None:
        check_whole("max_episode_steps", max_episode_steps, 1)
    if is_dataclass(game) and not isinstance(game, type):
        defaults = asdict(game) | defaults
        game = type(game)
    if not isinstance(game, str | type):
        raise BadInput(f"a game is a subclass of card_envs.new_game.Game, not {quoted(game)}")
    entry = Entry(_by_name(game), max_episode_steps, defaults)
    if ENTRIES.get(id) == entry:
        return
    if id in ENTRIES and id in OWN_ENTRIES:
        raise BadInput(f"{id} is one of card-envs' own ids; choose another")
    gymnasium.register(id, **_spec_fields(entry))
    ENTRIES[id] = entry


def _spec_fields(entry: Entry) -> dict[str, Any]:
    return {
        "entry_point": "card_envs.env:CardEnv",
        "vector_entry_point": "card_envs.vector:CardVectorEnv",
        "max_episode_steps": entry.step_limit,
        "additional_wrappers": OnlyForMake(),
        "kwargs": {"game": entry.game, **entry.options},
    }


def _by_name(game: "str | type[Game]") -> "str | type[Game]":
    """A name, where one leads to the class, so that the id's `EnvSpec` can be saved as JSON."""
    if isinstance(game, str) or game.__module__ == "__main__":
        return game
    module = sys.modules.get(game.__module__)
    # A file that is run and not imported, as an agent's is, has a module only for that while.
    found = getattr(module, "__spec__", None) and getattr(module, game.__qualname__, None)
    return f"{game.__module__}:{game.__qualname__}" if found is game else game


def register_all() -> None:
    """An entry point names a module that calls `register`, or a function that does."""
    for env_id, entry in OWN_ENTRIES.items():
        register(env_id, entry.game, max_episode_steps=entry.step_limit, **entry.options)
    for point in entry_points(group="card_envs.games"):
        try:
            if callable(loaded := point.load()):
                loaded()
        except Exception as error:  # one broken package must not take the other games with it
            warnings.warn(f"cannot load the games of {point.value}: {error!r}", stacklevel=2)


def is_id(word: str) -> bool:
    return word.rpartition(":")[2] in gymnasium.registry


def bare_id(env_id: str) -> str:
    """A known id, without the "module:" before it, which is imported as Gymnasium does."""
    if isinstance(env_id, str) and not is_id(env_id):
        module = env_id.rpartition(":")[0]
        if module.replace(".", "").isidentifier() and find_spec(module.partition(".")[0]):
            import_module(module)
    return stored_id(env_id)


def stored_id(env_id: str) -> str:
    """The same for an id that was read from a file, for which nothing is imported."""
    name = env_id.rpartition(":")[2] if isinstance(env_id, str) and is_id(env_id) else env_id
    if not (isinstance(name, str) and _entry(name)):
        check_known("id", [name], ENTRIES)
    return name


def _entry(name: str) -> Entry | None:
    if name in ENTRIES or name not in gymnasium.registry:
        return ENTRIES.get(name)
    spec = gymnasium.registry[name]
    if _DERIVED.get(name, (None,))[0] is not spec:
        from card_envs.derived_ids import parts_of

        parts = parts_of(spec)
        _DERIVED[name] = spec, parts and Entry(*parts)
    return _DERIVED[name][1]


def find(env_id: str) -> Entry:
    entry = _entry(bare_id(env_id))
    assert entry
    return entry


def find_unwrapped(env_id: str) -> Entry:
    """For what runs games in batches, or seat by seat, where no Gymnasium wrapper fits."""
    if (entry := find(env_id)).wrapped_spec:
        raise BadInput(f"{env_id} has wrappers, which need a single env; use the id inside them")
    return entry


def spec_for(env_id: str, game: "Game") -> EnvSpec:
    """What makes the id's single env, with all its wrappers, in any process."""
    entry = find(env_id)
    bare = Entry(entry.game, entry.step_limit, asdict(game))
    return entry.wrapped_spec or EnvSpec(bare_id(env_id), **_spec_fields(bare))


def make_vector(env_id: str, count: int, **options: Any) -> Any:
    """The native vector env, also for an id that a user registered without one."""
    spec = EnvSpec(bare_id(env_id), **_spec_fields(find_unwrapped(env_id)))
    return gymnasium.make_vec(spec, count, **options)


def setup_for(env_id: str, options: dict[str, Any] | None = None) -> "Setup":
    from card_envs.core.options import read_options

    entry = find(env_id)
    return read_options(entry.game, entry.options | dict(options or {}))
