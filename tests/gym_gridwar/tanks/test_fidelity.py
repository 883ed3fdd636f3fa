"""Against real Robocode 1.9.3.9: its recordings, and its results over 70 battles of 10 rounds."""

import csv
import gzip
import math
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

import baselines
from baselines.robocode.export import find_jdk
from gym_gridwar.tanks import check_trace
from gym_gridwar.tanks.geometry import unit_vector
from gym_gridwar.tanks.java_math import direction, length

RECORDINGS = Path(__file__).with_name("recordings")
MATCHUPS = list(csv.DictReader((RECORDINGS / "matchups.csv").read_text().splitlines()))


def text_of(name):
    return gzip.decompress(next(RECORDINGS.glob(f"*/{name}*")).read_bytes()).decode()


@pytest.mark.parametrize("path", sorted(RECORDINGS.glob("*/*.gz")), ids=lambda path: path.name)
def test_a_recording_matches_for_its_whole_length(path):
    replay = check_trace(path)
    assert replay.difference is None
    assert replay.ticks == gzip.decompress(path.read_bytes()).count(b'{"t":')


@pytest.mark.parametrize("real", MATCHUPS, ids=lambda real: f"{real['a']}-{real['b']}")
def test_a_pair_fares_as_in_real_robocode_from_either_seat(real):
    for seat, players in enumerate([(real["a"], real["b"]), (real["b"], real["a"])]):
        ours = baselines.battle(players, battles=100, rounds=10, seed=seat)
        for key, figure, slack in [
            ("win_rate_a", ours.win_rate[seat], 0.006),  # A rate of 0 or 1 has no standard error.
            ("score_share_a", ours.score_share[seat], 0.002),
            ("mean_ticks", ours.mean_ticks, 0),
        ]:
            error = math.hypot(float(real[f"{key}_se"]), figure.margin / 2)
            assert abs(figure.mean - float(real[key])) <= 3.5 * error + slack, key


@pytest.mark.parametrize("name", ["ramfire", "tracker"])
def test_no_seat_has_an_edge_where_the_order_of_moves_decides(name):
    first, second = baselines.battle([name, name], battles=4000, rounds=1).win_rate
    assert abs(first.mean - second.mean) < 0.05


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("506.6428199476132", "506.6428299476132", "tick 24, tanks[0].x"),
        ("-3.9451017527736276E-4", "-3.8451017527736276E-4", "tick 25, events[0][1].bearing"),
        ("30.059999999999928", "30.06001", "tick 317, scores[0].ram_kill_bonus"),
        ('"decided":true', '"decided":false', "tick 317, decided"),
        ('"ended":[]', '"ended":[[0,0,1,0,"wall",-1]]', "tick 1, ended"),
    ],
)
def test_the_first_differing_value_is_named(gridwar, tmp_path, old, new, place):
    (tmp_path / "r.jsonl").write_text(text_of("ram_").replace(old, new))
    run = gridwar("check-trace", tmp_path / "r.jsonl", next(RECORDINGS.glob("*/box32*")))
    assert run.code == 1
    assert f"r.jsonl: differs at round 0, {place}: recorded" in run.out
    assert run.out.endswith("all 80 ticks match\n")


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda data: gzip.compress(data)[:-30], "cannot read the recording"),
        (lambda data: b"", "stops before the end line"),
        (lambda data: data[: data.rindex(b'{"type"')], "stops before the end line"),
        (lambda data: data.replace(b'{"t":7,', b'{"t":9,'), "line 8: t: found 9"),
        (lambda data: data.replace(b'"tanks"', b'"tinks"'), "line 1, tanks: it is missing"),
        (lambda data: data.replace(b"[800,600]", b"[80,60]"), "line 1: field"),
        (lambda data: data.replace(b'"physics"', b'"samples"'), "unknown sample robot 'ram'"),
        (lambda data: data.replace(b'"move_order":[1,0]', b'"move_order":[1,7]'), "move_order"),
        (lambda data: data.replace(b'{"type"', b'{"format":2,"type"'), "newer"),
    ],
)
def test_a_damaged_recording_gets_one_line(gridwar, tmp_path, damage, complaint):
    (tmp_path / "r.jsonl").write_bytes(damage(text_of("ram_").encode()))
    run = gridwar("check-trace", tmp_path / "r.jsonl")
    assert (run.code, run.err.count("\n")) == (1, 1)
    assert "r.jsonl" in run.err and complaint in run.err


@given(
    st.integers(0, 10**6),
    st.sampled_from(["null", "[]", "{}", '"x"', "NaN", "-1", "1e999", "9" * 400]),
)
def test_any_number_replaced_gives_a_verdict_or_a_value_error(tmp_path, place, junk):
    parts = text_of("box32").split(",")
    parts[place % len(parts)] = junk
    (tmp_path / "r.jsonl").write_text(",".join(parts))
    try:
        assert 0 <= check_trace(tmp_path / "r.jsonl").ticks <= 80
    except ValueError as error:
        assert "r.jsonl" in str(error)


def test_the_quick_sine_and_cosine_are_as_close_as_they_claim():
    for angle in np.linspace(-20, 20, 4001):
        assert unit_vector(angle) == pytest.approx((math.sin(angle), math.cos(angle)), abs=1e-15)


@pytest.mark.skipif(find_jdk() is None, reason="needs Robocode and Java 17")
def test_direction_and_length_equal_javas_to_the_bit(tmp_path):
    (tmp_path / "M.java").write_text(
        "public class M { public static void main(String[] a) {"
        "var in = new java.util.Scanner(System.in); while (in.hasNext()) {"
        "double x = Double.parseDouble(in.next()), y = Double.parseDouble(in.next());"
        'System.out.println(Math.atan2(x, y) + " " + Math.hypot(x, y)); } } }'
    )
    rng = random.Random(0)
    scales = [0, 1e-13, 1, *[800] * 7]
    points = [[rng.uniform(-1, 1) * rng.choice(scales) for _ in "xy"] for _ in range(20_000)]
    stdin = "\n".join(f"{x!r} {y!r}" for x, y in points)
    java = subprocess.check_output(
        [find_jdk() / "java", tmp_path / "M.java"], input=stdin, text=True
    )
    assert [*map(float, java.split())] == [
        f(*point) for point in points for f in (direction, length)
    ]
