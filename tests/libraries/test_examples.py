import pytest


def test_stable_baselines3(gain_of):
    assert gain_of("sb3_ppo.py") > 0.15


def test_maskable_ppo(gain_of):
    assert gain_of("sb3_maskable_ppo.py") > 0.2


@pytest.mark.parametrize(("mode", "envs"), [("vector_entry_point", 64), ("sync", 32), ("async", 4)])
def test_single_file_ppo(gain_of, mode, envs):
    assert gain_of("single_file_ppo.py", "--mode", mode, "--envs", str(envs)) > 0.2


@pytest.mark.parametrize("kind", ["gymnasium", "pettingzoo"])
def test_torchrl(gain_of, kind):
    pytest.importorskip("torchrl")
    assert gain_of("torchrl_policy_gradient.py", kind) > 0.15


def test_tree_search(gain_of):
    assert gain_of("tree_search.py") > 0.3
