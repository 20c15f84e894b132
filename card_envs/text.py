"""Any of our games as a TextArena env."""

from dataclasses import asdict
from typing import Any

import textarena
from textarena import ObservationType as Kind

from card_envs.chat import prompts
from card_envs.chat.answers import move_in
from card_envs.core.checks import BadInput, check_choice, check_known, check_whole
from card_envs.core.language import IllegalMove, Language, say
from card_envs.core.log import moves_in
from card_envs.env import CardEnv
from card_envs.registry import bare_id, find_unwrapped, setup_for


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
        check_known("option", options, [*asdict(usual), *seating, "max_episode_steps"])
        check_choice("language", language, ("en", "zh"))
        self.language = language
        self.error_allowance = check_whole("error_allowance", error_allowance, 0)
        limit = options.pop("max_episode_steps", entry.step_limit)
        self._env = CardEnv(entry.game, trust=trust, **entry.options | options)
        self._env.set_step_limit(limit)
        self._game, self._opponent = self._env.batch.game, self._env.batch.opponent
        self._needs_one_player = options.get("opponent") is not None

    def reset(self, num_players: int | None = None, seed: int | None = None) -> None:
        game, env = self._game, self._env
        allowed = (
            {1} if self._needs_one_player else {game.seats, 1 if self._opponent else game.seats}
        )
        num_players = max(allowed) if num_players is None else num_players
        check_choice("num_players", num_players, sorted(allowed))
        if game.seats > 1:
            env.set_opponent(self._opponent if num_players == 1 else None)
        info = env.reset(seed=seed)[1]
        self._seats = [info["seat"]] if num_players == 1 else list(range(game.seats))
        self._totals, self._errors, self._told = info["rewards"].astype(float), 0, 0
        self.state = textarena.State(num_players)
        self.state.standard_resets(
            {},
            lambda **_: prompts.instructions(game, self.language),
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
            actions = env.actions_for(move_in(action, env.turn()))
        except IllegalMove as error:
            self._refuse(player, error.reason(self.language))
            return state.done, {}
        for each in actions:
            if not (env.is_over or env.at_step_limit):
                self._totals += env.step(each)[-1]["rewards"]
        self._errors, state.turn = 0, state.turn + 1
        state.game_info[player]["turn_count"] += 1
        self._go_on()
        return state.done, {}

    def _refuse(self, player: int, reason: str) -> None:
        self._errors += 1
        if self._errors > self.error_allowance:
            self._totals += self._env.forfeit()[1]["rewards"]
            self.state.game_info[player]["invalid_move"] = True
            self._end(say(self.language, f"Invalid move: {reason}", f"违规判负：{reason}"))
        else:
            text = prompts.refusal(reason, self.language)
            self.state.add_observation(text, Kind.GAME_ADMIN, to_id=player)

    def _go_on(self) -> None:
        env, game, language = self._env, self._game, self.language
        log = env.batch.log()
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
            self.state.add_observation(prompts.table(turn, language), Kind.GAME_BOARD, to_id=player)

    def _end(self, reason: str) -> None:
        self.state.done, self.state.rewards = (
            True,
            dict(enumerate(self._totals[self._seats].tolist())),
        )
        for info in self.state.game_info.values():
            info["reason"] = reason

    def get_board_str(self) -> str:
        """For TextArena's render wrapper, which shows it to a spectator."""
        return self._game.text(self._env.batch.state(), None, self.language)
