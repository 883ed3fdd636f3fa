import json

import pytest

from baselines.robocode.engine import find_jdk

PARTS = "envs", "scaling", "multi-agent", "battles", "evolution", "planners"


@pytest.mark.filterwarnings("ignore")  # The peers' own.
def test_bench_reports_rates_with_ratios_to_peers(gridwar):
    report = json.loads(gridwar("bench", *PARTS, "--seconds", 0, "--json").out)
    rows = {row["name"]: row for row in report["envs"]}
    assert "CartPole-v1" in rows["Mission-v0"]["ratios"]
    assert all(row["ratios"].keys() <= rows.keys() for row in rows.values())
    assert min(row["steps_per_second"] for row in report["multi_agent"]) > 0
    assert sum(len(row["ratios"]) for row in report["scaling"]) == 5
    assert list(report["evolution"]["seconds"]) == ["corners", "fire", "walls"]
    assert list(report["planners"]["seconds"]) == ["ep", "ep+", "ep+astar"]
    assert (report["battles"]["robocode"] is None) == (find_jdk() is None)
    assert min((report["battles"]["robocode"] or {"": 1}).values()) > 0


def test_bench_starts_an_env_from_an_empty_cache_and_again(gridwar, monkeypatch):
    monkeypatch.setattr("baselines.bench.starting.IDS", ["GridWar/Mission-v0"])
    (seconds,) = json.loads(gridwar("bench", "starting", "--json").out)["starting"].values()
    assert list(seconds) == ["cold", "warm"] and min(seconds.values()) > 0
