import gymnasium
import numpy as np

from card_envs.registry import setup_for
from tests.support import pick

TEN, DOU, BIDDING = "TenAndHalf-v0", "DouDizhuNoBidding-v0", "DouDizhu-v0"
SPIDER, JACK = "SpiderSolitaire2Suit-v0", "JackFishingChoice-v0"
TABLE = {"seat": 1, "hand": "3455667789TJQKKA2", "bottom": "QBR", "moves": ["3"]}
ENDGAME = {"hands": ["3BR", "44", "55"], "seat": 0}


def every_seat(env_id):
    return {"opponent": None} if setup_for(env_id).game.seats > 1 else {}


def in_mid_game(env_id, seed, steps, **options):
    """After up to so many random actions, and never at the end."""
    env = gymnasium.make(env_id, **every_seat(env_id) | options).unwrapped
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        if (later := env.clone()).step(pick(env.action_masks(), rng))[2]:
            break
        env = later
    return env


def play(env, move):
    return [env.step(action) for action in env.actions_for(move)][-1]


def spider_position(env):
    state = env.snapshot()
    lines = env.turn().text.splitlines()[2:]
    columns = [" ".join(line[5 * n : 5 * n + 5] for line in lines) for n in range(10)]
    runs = "".join(suit * count for suit, count in zip("SHCD", state.runs_of_suit, strict=True))
    return {"columns": columns, "deals_left": int(state.deals_left), "runs": runs}
