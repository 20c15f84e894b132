import copy
import pickle
import runpy

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.wrappers import RecordVideo
from PIL import Image

from card_agents.play.gif import encode_gif
from card_envs.core.scene import HEIGHT, WIDTH, Card, spot_at
from card_envs.render.paint import pixels
from card_envs.spider import picture, rules
from tests.play.deals import RECORDS
from tests.support import ROOT, play_on

GAMES = ["TenAndHalf-v0", "SpiderSolitaire-v0", "DouDizhu-v0", "JackFishingChoice-v0"]


def started(env_id, render_mode="rgb_array", **options):
    env = gymnasium.make(env_id, render_mode=render_mode, **options)
    env.reset(seed=0)
    return env


def faces(scene):
    return [shape.card for shape in scene if isinstance(shape, Card) and shape.card is not None]


@pytest.mark.parametrize("env_id", [*GAMES, "JackFishing-v0"])
def test_a_picture_does_not_depend_on_hidden_cards(env_id):
    env, pictures = started(env_id), set()
    for seed in range(10):
        frame = env.render()
        assert frame.shape == (HEIGHT, WIDTH, 3) and frame.dtype == np.uint8
        assert np.array_equal(env.unwrapped.clone(resample=seed).render(), frame)
        pictures.add(frame.tobytes())
        play_on(env, 2, seed)
    assert len(pictures) > 5


@pytest.mark.parametrize(
    ("env_id", "own", "every"), [("DouDizhu-v0", 17, 54), ("JackFishingChoice-v0", 3, 6)]
)
def test_a_spectator_sees_every_hand(env_id, own, every):
    env = started(env_id, opponent=None).unwrapped
    scene = env.batch.game.picture
    assert len(faces(scene(env.snapshot(), 0, spectator=False))) == own
    assert len(faces(scene(env.snapshot(), 0, spectator=True))) == every


def test_each_card_has_a_face_of_its_own():
    corners = {pixels([Card(card, 0, 0)])[:50, :26].tobytes() for card in range(54)}
    assert len(corners) == 54


def test_every_card_of_spiders_longest_columns_can_be_read_and_clicked():
    state = started("SpiderSolitaire-v0").unwrapped.snapshot()
    for count in range(1, rules.MOST_FACE_UP + 1):
        state.lengths[0] = state.face_down[0] + count
        scene = picture.scene(state, 0, spectator=False)
        cards = [each for each in scene if getattr(each, "strip", 0) and each.spot[0] == 0]
        assert len(cards) == count
        for card in cards:
            assert card.strip >= 13 and card.y + card.size.height <= HEIGHT
            assert spot_at(scene, (card.x + card.size.width - 1, card.y + 12)) == card.spot


def test_the_window_shows_the_same_picture_and_copies_work():
    env = started("DouDizhu-v0", "human")
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, started("DouDizhu-v0").render())
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert play_on(twins[0], 2) == play_on(twins[1], 2) == play_on(env, 2)
    assert env.unwrapped.clone().render_mode is None
    env.close()
    assert not pygame.display.get_init()


def test_a_closed_window_stays_closed_while_the_env_plays_on():
    env = started("TenAndHalf-v0", "human")
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    play_on(env, 3)
    assert not pygame.display.get_init()


def test_record_video(tmp_path):
    from moviepy import VideoFileClip

    env = RecordVideo(gymnasium.make("TenAndHalf-v0", render_mode="rgb_array"), tmp_path / "videos")
    env.reset(seed=0)
    env.step(0)
    env.close()
    (path,) = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(path) as clip:
        assert clip.size == [WIDTH, HEIGHT] and clip.n_frames == 2


@pytest.mark.parametrize(
    "command",
    [
        ("watch", "TenAndHalf-v0", "--agent", "dealer", "--seed", 4),
        ("replay", RECORDS / "ten_and_half.json"),
    ],
)
def test_a_gif_has_the_deal_each_move_and_the_result(cli, command):
    assert cli(*command, "--gif", "game.gif", "--pace", 0.25)[0] == 0
    with Image.open("game.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (1 + 7 + 1, 250)


def test_a_gifs_frames_add_up_to_the_last_picture(tmp_path):
    env, frames = started("SpiderSolitaire-v0"), []
    for steps in (0, 0, 1, 5):
        play_on(env, steps)
        frames.append((env.render(), 0.1))
    (tmp_path / "game.gif").write_bytes(encode_gif(frames))
    with Image.open(tmp_path / "game.gif") as image:
        image.seek(3)
        assert np.abs(np.asarray(image.convert("RGB"), int) - env.render()).max() < 64


def test_the_readmes_picture_can_be_made(tmp_path):
    runpy.run_path(str(ROOT / "docs" / "make_picture.py"))["make_picture"](tmp_path / "games.png")
    with Image.open(tmp_path / "games.png") as made, Image.open(ROOT / "docs/games.png") as kept:
        assert made.size == kept.size
