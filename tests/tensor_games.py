"""Plays a vector env with `device=` beside the NumPy one, and compares all that they give."""

import gymnasium
import numpy as np
import torch

from tests.digest import some_legal

MODES = ["next_step", "same_step", "disabled"]


def assert_same(tensors, arrays, device):
    if isinstance(arrays, tuple):
        for each, expected in zip(tensors, arrays, strict=True):
            assert_same(each, expected, device)
    elif isinstance(arrays, dict):
        assert tensors.keys() - {"final_obs", "_final_obs", "final_info", "_final_info"} <= set(
            arrays
        )
        if "_final_obs" in tensors and "_final_obs" not in arrays:
            last = [tensors["final_obs"], tensors["_final_obs"], *tensors["final_info"].values()]
            assert not any(each.any() for each in last)
        for key, expected in arrays.items():
            assert_same(tensors[key], expected, device)
    elif arrays.dtype == object:
        rows = [np.zeros(tensors.shape[1], np.float32) if e is None else e for e in arrays]
        assert_same(tensors, np.stack(rows), device)
    else:
        expected = arrays.astype(np.float32) if arrays.dtype == np.float64 else arrays
        assert tensors.device.type == device
        np.testing.assert_array_equal(tensors.cpu().numpy(), expected, strict=True)


class Twins:
    def __init__(self, env_id, device, games=70, **options):
        self.device = device
        self.tensors = gymnasium.make_vec(env_id, games, device=device, **options)
        self.arrays = gymnasium.make_vec(env_id, games, **options)
        self.ends = self.illegal = 0

    def reset(self, seed=None, **options):
        expected = self.arrays.reset(seed=seed, options=dict(options))
        if "reset_mask" in options:
            options["reset_mask"] = torch.tensor(options["reset_mask"], device=self.device)
        assert_same(self.tensors.reset(seed=seed, options=options), expected, self.device)
        self.info = expected[1]

    def step(self, actions):
        expected = self.arrays.step(actions)
        given = self.tensors.step(torch.tensor(actions, device=self.device))
        assert_same(given, expected, self.device)
        self.info = expected[-1]
        self.ends += (expected[2] | expected[3]).sum()
        self.illegal += self.info.get("final_info", self.info)["illegal_action"].sum()
        return expected

    def play(self, steps, strays=False):
        """With `strays`, a few games take an illegal action if they have one."""
        for step in range(steps):
            masks = self.info["action_mask"]
            actions = some_legal(masks, step)
            if strays and step % 11 == 10:
                actions[1::3] = masks[1::3].argmin(axis=1)
            _, _, terminated, truncated, _ = self.step(actions)
            if self.arrays.metadata["autoreset_mode"].name == "DISABLED":
                self.reset(reset_mask=terminated | truncated)
        assert_same(self.tensors.action_masks(), self.arrays.action_masks(), self.device)
