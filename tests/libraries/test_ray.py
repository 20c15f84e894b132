"""On clusters that the tests start on 127.0.0.1, with no dashboard and no usage statistics."""

import json
import os
import socket

import pytest

import card_agents
from card_agents.evaluation.cluster import loopback_only
from tests.libraries.optional import needs

pytestmark = needs("ray")

JACK = "JackFishingChoice-v0"


@pytest.fixture
def cluster():
    """The address of a cluster of two nodes."""
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200 * 2**20}
    with loopback_only():
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            nodes.add_node(**node)
            assert nodes.address.startswith("127.0.0.1:")
            yield nodes.address
        finally:
            nodes.shutdown()


def test_a_local_cluster_gives_the_same_result(cli):
    arguments = ["evaluate", JACK, "--agent", "random", "trained-v0", "--episodes", 4500, "--json"]
    status, spread, _ = cli(*arguments, "--ray", "local")
    assert (status, json.loads(spread)) == (0, json.loads(cli(*arguments)[1]))


def test_a_lost_worker_changes_nothing(cluster, tmp_path):
    tombstone, driver = tmp_path / "lost", os.getpid()

    class Fragile:
        """Plays `random`, and kills the first worker that gets some way into its games."""

        slow = batched = True
        name = "fragile"

        def reset(self, seed=None):
            self.agent, self.calls = card_agents.make("random", JACK, seed=seed), 0

        def act(self, observations, masks):
            self.calls += 1
            if self.calls == 20 and os.getpid() != driver and not tombstone.exists():
                tombstone.touch()
                os._exit(1)
            return self.agent.act(observations, masks)

    spread = card_agents.evaluate(Fragile(), JACK, episodes=24, ray=cluster)
    assert tombstone.exists()
    assert spread == card_agents.evaluate(Fragile(), JACK, episodes=24, workers=1)


def test_an_address_without_a_cluster_gets_a_message(cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        status, _, err = cli("evaluate", JACK, "--agent", "top", "--ray", address)
    assert (status, f"no Ray cluster at '{address}'" in err) == (2, True)
    assert "it has no port" in cli("evaluate", JACK, "--agent", "top", "--ray", "lokal")[2]


def test_rllib_learns_on_the_cluster(cluster, gain_of):
    pytest.importorskip("ray.rllib")
    assert gain_of("rllib_ppo.py", "--ray", cluster) > 0.15


def test_a_tournament_on_a_local_cluster_gives_the_same_standings(cli):
    arguments = ["tournament", JACK, "--agent", "random", "greedy", "--episodes", 50, "--json"]
    assert cli(*arguments, "--ray", "local")[:2] == (0, cli(*arguments)[1])
