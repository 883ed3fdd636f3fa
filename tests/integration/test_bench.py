import json

import pytest

from baselines.robocode.engine import find_jdk


@pytest.mark.filterwarnings("ignore")  # The peers' own.
def test_bench_reports_rates_with_ratios_to_peers(gridwar):
    report = json.loads(gridwar("bench", "--seconds", 0, "--json").out)
    rows = {row["name"]: row for row in report["envs"]}
    assert "CartPole-v1" in rows["Mission-v0"]["ratios"]
    assert all(row["ratios"].keys() <= rows.keys() for row in rows.values())
    assert min(row["steps_per_second"] for row in report["multi_agent"]) > 0
    assert list(report["evolution"]["seconds"]) == ["corners", "fire", "walls"]
    assert list(report["planners"]["seconds"]) == ["ep", "ep+", "ep+astar"]
    assert (report["battles"]["robocode"] is None) == (find_jdk() is None)
    assert min((report["battles"]["robocode"] or {"": 1}).values()) > 0
