"""Any of our games as a TextArena env."""

import random
from dataclasses import asdict
from typing import Any

import gymnasium
import textarena
from textarena import ObservationType as Kind
from textarena.envs.registration import ENV_REGISTRY, register_with_versions

from card_envs.core.checks import BadInput, check_choice, check_known, check_whole, notice
from card_envs.core.language import IllegalMove, Language, say
from card_envs.core.log import moves_in
from card_envs.core.options import NO_POOL
from card_envs.env import CardEnv
from card_envs.registry import bare_id, find_unwrapped, setup_for
from card_envs.seating import prompts

_ENTRY_POINT = "card_envs.adapters.text_arena:TextEnv"


class TextEnv(textarena.Env):
    """A player's number is its seat. With one player, the id's opponent holds the other seats."""

    def __init__(
        self,
        env_id: str,
        language: Language = "en",
        error_allowance: int = 1,
        trust: bool = False,
        **options: Any,
    ) -> None:
        entry, self.env_id = find_unwrapped(env_id), bare_id(env_id)
        usual = setup_for(env_id).game
        seating = ["seat", "opponent"] if usual.seats > 1 else []
        check_known("option", options, [*asdict(usual), *seating, *NO_POOL, "max_episode_steps"])
        check_choice("language", language, ("en", "zh"))
        self.language = language
        self.error_allowance = check_whole("error_allowance", error_allowance, 0)
        self._needs_one_player = options.get("opponent") is not None
        limit = options.pop("max_episode_steps", entry.step_limit)
        options = entry.options | options | {"on_illegal": "lose"}
        self._env = CardEnv(entry.game, trust=trust, **options)
        self._env.set_step_limit(limit)
        self._game, self._opponent = self._env.batch.game, self._env.batch.opponent

    def reset(self, num_players: int | None = None, seed: int | None = None) -> None:
        game, env = self._game, self._env
        allowed = (
            {1} if self._needs_one_player else {game.seats, 1 if self._opponent else game.seats}
        )
        num_players = max(allowed) if num_players is None else num_players
        check_choice("num_players", num_players, sorted(allowed))
        if game.seats > 1:
            env.set_opponent(self._opponent if num_players == 1 else None)
        # As in TextArena's own games, a seed goes to `random`, which deals when there is none.
        seed = None if seed is None else check_whole("seed", seed, 0)
        info = env.reset(seed=random.getrandbits(63) if seed is None else seed)[1]
        self._seats = [info["seat"]] if num_players == 1 else list(range(game.seats))
        self._totals, self._told = info["rewards"].astype(float), 0
        self.state = textarena.State(num_players, seed)
        self.state.error_allowance, self.state.error_count = self.error_allowance, 0
        self.state.standard_resets(
            {},
            lambda **_: prompts.instructions(game, env.turn().faces_the_house, self.language),
            {player: f"Player {player}" for player in range(num_players)},
        )
        self._go_on()

    def step(self, action: str) -> tuple[bool, dict[str, Any]]:
        self._env.batch.check_ready()
        state, env = self.state, self._env
        if state.done:
            raise BadInput("the game is over; call reset()")
        player = state.current_player_id
        # The others must not read a player's reasoning, which may give its hand away.
        state.add_observation(action, Kind.PLAYER_ACTION, player, player)
        try:
            actions = env.actions_for(env.turn().read(action))
        except IllegalMove as error:
            self._refuse(player, error.reason(self.language))
            return state.done, {}
        for each in actions:
            if not (env.is_over or env.at_step_limit):
                self._totals += env.step(each)[-1]["rewards"]
        state.error_count, state.turn = 0, state.turn + 1
        state.game_info[player]["turn_count"] += 1
        self._go_on()
        return state.done, {}

    def _refuse(self, player: int, reason: str) -> None:
        self.state.error_count += 1
        if self.state.error_count > self.state.error_allowance:
            self._totals += self._env.forfeit()[1]["rewards"]
            self.state.game_info[player]["invalid_move"] = True
            self._end(say(self.language, f"Invalid move: {reason}", f"违规判负：{reason}"))
        else:
            self._refusal = prompts.refusal(self._env.turn().world, reason, self.language)
            self.state.add_observation(self._refusal, Kind.GAME_ADMIN, to_id=player)

    def _go_on(self) -> None:
        env, game, language = self._env, self._game, self.language
        log, self._refusal = env.batch.log(), ""
        new, self._told = log[self._told :], len(log)
        for player, seat in enumerate(self._seats):
            for mover, move in moves_in(new, game, seat):
                text = prompts.told(game, mover, move, language)
                self.state.add_observation(text, Kind.GAME_ACTION_DESCRIPTION, to_id=player)
        if env.is_over:
            self._end(say(language, "The game is over.", "游戏结束。"))
        elif env.at_step_limit:
            self._end(say(language, "The game has reached its step limit.", "已达到步数上限。"))
        else:
            turn = env.turn()
            self.state.current_player_id = player = self._seats.index(turn.seat)
            table = prompts.table(turn.world, language)
            self.state.add_observation(table, Kind.GAME_BOARD, to_id=player)

    def _end(self, reason: str) -> None:
        self.state.done = True
        self.state.rewards = dict(enumerate(self._totals[self._seats].tolist()))
        for info in self.state.game_info.values():
            info["reason"] = reason

    def prompt(self) -> str:
        """What a `ChatAgent` would be sent now, with the reason if the last answer was refused."""
        if self.state.done:
            return str(self.state.game_info[self.state.current_player_id]["reason"])
        (message,) = self._env.turn().messages(self.language)
        return "\n\n".join(filter(None, [message["content"], self._refusal]))

    def get_board_str(self) -> str:
        """For TextArena's render wrapper, which shows it to a spectator."""
        return self._game.text(self._env.batch.state(), None, self.language)


class PromptWrapper(textarena.ObservationWrapper):
    """Each observation is a whole prompt of bounded length.

    TextArena's own wrappers keep every table or move, even those of the games before a reset.
    """

    def observation(self, player_id: int, observation: Any) -> str:
        return str(self.env.prompt())

    def __reduce__(self) -> tuple[Any, ...]:
        """The `__getattr__` of TextArena's wrappers recurses when they are unpickled."""
        return type(self), (self.env,)


def register_ids() -> None:
    """Each gets the versions that TextArena's own have: plain, "-train" and "-raw"."""
    for env_id, spec in gymnasium.registry.items():
        if spec.entry_point != "card_envs.env:CardEnv":
            continue
        if (known := ENV_REGISTRY.pop(env_id, None)) and known.entry_point != _ENTRY_POINT:
            notice(f"{env_id} takes the place of TextArena's game of that id")
        wrappers = {"default": [PromptWrapper], "-train": [PromptWrapper]}
        register_with_versions(env_id, _ENTRY_POINT, wrappers, env_id=env_id)
