"""RLlib really trains, in a network namespace that has nothing but loopback."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
DRIVER = """
import socket, sys
assert [name for _, name in socket.if_nameindex()] == ["lo"]
import numpy as np, ray, rllib_ppo
from ray._private.accelerators import get_all_accelerator_resource_names

# Ray does not probe for accelerators whose counts it is given.
accelerators = dict.fromkeys(get_all_accelerator_resource_names() - {"GPU"}, 0)
ray.init(
    "local", num_cpus=3, num_gpus=0, resources=accelerators, include_dashboard=False,
    object_store_memory=100 << 20, _node_ip_address="127.0.0.1", _temp_dir=sys.argv[1],
)
for game in ("duel", "battle"):
    algorithm = rllib_ppo.main(game, "1", "2")
    assert algorithm.env_runner_group.num_healthy_remote_workers() == 2

    def weights(runner, is_duel=game == "duel"):
        module = runner.module if is_duel else runner.module["tank"]
        return np.concatenate([array.ravel() for array in module.get_state().values()])

    before = algorithm.env_runner_group.foreach_env_runner(weights, local_env_runner=False)
    algorithm.train()
    after = algorithm.env_runner_group.foreach_env_runner(weights, local_env_runner=False)
    assert np.array_equal(*after) and np.isfinite(after).all()
    assert (before[0] != after[0]).mean() > 0.5
    algorithm.stop()
"""


def test_rllib_trains_both_games_with_two_env_runners():
    if subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("this machine gives no network namespace, and Ray may run only in one")
    with tempfile.TemporaryDirectory() as home:  # A short path, since sockets go in it.
        # Without this file Ray asks three clouds' metadata servers, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        environment = {
            key: value for key, value in os.environ.items() if not key.startswith("RAY_")
        }
        environment |= {"HOME": home, "PYTHONPATH": str(EXAMPLES), "OMP_NUM_THREADS": "1"}
        environment |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_worker_niceness": "0"}
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # No search for its own address.
        command = [*ISOLATED, sys.executable, "-c", DRIVER, home]
        process = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=900
        )
    assert process.returncode == 0, process.stderr[-4000:]
    assert len(re.findall(r"^4\d\d\d steps, return", process.stdout, re.MULTILINE)) == 2
