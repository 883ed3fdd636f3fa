"""The tracks, without PyTorch. tests/integration/test_tracks.py trains agents for them."""

import json
import shlex
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import baselines
from baselines.evaluation.battle_batch import score_shares
from baselines.learned.policy import NetworkPolicy
from baselines.results import bootstrap
from baselines.tracks import track as track_module
from baselines.tracks.entry import REFERENCE_FOLDER
from baselines.tracks.records import rule_violations, training_record

NAMES = "sensors", "view", "escape", "duel"
SENSORS = baselines.track("sensors")


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "_RESAMPLES", 200)


def forward(observation):
    return 0


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_fixes_the_training_episodes_and_no_two_seeds_share_an_env(name):
    def starts(seed):
        envs = baselines.track(name).make_envs(3, seed)
        return np.hstack([envs.reset()[0] for _ in range(8)])

    assert np.array_equal(starts(0), starts(0))
    assert len(np.unique(np.vstack([starts(0), starts(1)]), axis=0)) == 6


def test_make_envs_takes_the_options_of_a_batch_but_not_of_the_game():
    envs = SENSORS.make_envs(2, 0, autoreset_mode="same_step")
    assert envs.metadata["autoreset_mode"] is gym.vector.AutoresetMode.SAME_STEP
    with pytest.raises(ValueError, match="observation: a track fixes its env"):
        SENSORS.make_envs(2, 0, observation="view")
    with pytest.raises(ValueError, match=r"seed: found -1"):
        SENSORS.make_envs(2, -1)
    with pytest.raises(ValueError, match="sensors"):
        baselines.track("sensor")


def test_changing_one_track_object_does_not_change_the_track():
    baselines.track("view").env_options["maps"] = 1
    assert "maps" not in baselines.track("view").env_options


def test_the_data_of_version_one_is_unchanged_and_no_split_shares_a_map():
    """If this fails, the tracks need a new version and new references."""
    splits = [SENSORS._scoring_envs(1, split, None).worlds for split in ("validation", "test")]
    splits.append(SENSORS.make_envs(1, 0).worlds)
    fingerprints = ["cefb3be04faef7da", "d444d53100338ff7", "0a1c8235548759b5"]
    assert [worlds.fingerprint for worlds in splits] == fingerprints
    assert len({world.scenario.map for worlds in splits for world in worlds}) == 120 + 240 + 840
    envs = baselines.track("duel")._scoring_envs(100, "test", None)
    envs.reset(seed=track_module._BATTLE_SEED)
    members = {int(envs.game.roster.names_in(slot)[1].split("-")[1]) for slot in envs.slots}
    assert len(members) == 100 and min(members) >= 10**6 and sum(members) == 105_106_419
    assert {baselines.track(name).version for name in NAMES} == {1}


def test_a_score_is_the_success_rate_that_evaluate_gives_on_the_test_maps():
    entry = SENSORS.score(["rbp", forward])["mine"]
    env = gym.make("GridWar/MissionRandom-v0", split="test", maps=240)
    summary = baselines.evaluate("rbp", env).summary()
    assert entry.scores[0] == pytest.approx(100 * summary.success_rate.mean, abs=0.01)
    assert entry.scores[1] < 2 and np.shape(entry.map_scores) == (2, 240)
    assert entry.iqm.margin is entry.mean.margin is None  # There are only two runs.
    assert not (entry.privileged or entry.outside)


def test_a_batch_of_battles_gives_the_shares_of_one_env_played_round_by_round():
    options = baselines.track("duel").env_options | {"rounds": 3}
    policy, expected = baselines.make("ppo-waves"), []
    for index in range(4):
        env, points = gym.make("GridWar/Duel-v1", **options), np.zeros(2)
        for played in range(3):
            observation, _ = env.reset(seed=None if played else 7 + index)
            policy.reset(env, seed=7 + 3 * index + played)
            ends = [False]
            while not any(ends):
                observation, _, *ends, info = env.step(policy.act(observation))
            points += info["score"], info["opponent_score"]
        expected.append(points[0] / points.sum())
    assert score_shares(policy, gym.make_vec("GridWar/Duel-v1", 3, **options), 7, 4) == expected

    class OneAtATime(baselines.Policy):
        def reset(self, env, seed=None):
            assert env.action_space.shape == (4,)
            policy.reset(env, seed=seed)

        def act(self, observation):
            return policy.act(observation)

    alone = gym.make_vec("GridWar/Duel-v1", 1, **options)
    assert score_shares(OneAtATime(), alone, 7, 2) == expected[:2]


def test_a_policy_plays_through_the_wrappers_that_it_needs():
    class Mirrored(gym.vector.VectorActionWrapper):
        def actions(self, actions):
            return -np.asarray(actions) % 3

    rbp = baselines.make("rbp")

    def mirrored(observation):
        return -rbp.act(observation) % 3

    assert SENSORS.validate(mirrored, wrap=Mirrored) == SENSORS.validate("rbp") > 45


@pytest.mark.parametrize(
    ("name", "policy", "option"),
    [
        ("sensors", "ppo-view", "observation"),
        ("view", "ppo-duel", "observation"),
        ("duel", "trained", "actions"),
        ("duel", "rbp", "observation"),
        ("duel", "champion", "a compiled tank"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_with_the_option_that_differs(name, policy, option):
    with pytest.raises(ValueError, match=option):
        baselines.track(name).score([policy])


def test_a_tank_that_learned_with_another_frame_skip_is_refused():
    tank = NetworkPolicy(replace(baselines.make("ppo-waves").network, frame_skip=4), "slow")
    with pytest.raises(ValueError, match=r"frame_skip=4, and this env has frame_skip=2"):
        baselines.track("duel").score(tank)


def violations(name, agent="ppo-sensors", **record):
    track = baselines.track(name)
    policy = NetworkPolicy(replace(baselines.make(agent).network, training=record), "agent")
    return [*rule_violations(training_record(policy), track, track.make_envs(1, 0).game.options)]


def trained(game="mission", requested=2_000_000, taken=None, self_play=0, **env):
    return {
        "command": f"gridwar train {game} --seed 0",
        "settings": {"steps": requested, "self_play": self_play},
        "curve": [{"steps": taken or requested, "success": 0.5}],
        "env": ({} if game == "duel" else {"split": "train"}) | env,
    }


DUEL = baselines.track("duel").env_options


@pytest.mark.parametrize(
    ("name", "record", "reason"),
    [
        ("sensors", {}, None),
        ("sensors", trained(), None),
        ("sensors", trained(taken=2_031_616), None),
        ("sensors", trained(requested=10**9, taken=2_000_000), None),
        ("sensors", trained(maps=840, size=[15, 30, 50], difficulty={"woods": 1.0}), None),
        ("sensors", trained(world_weights=[1, 2], cost=True, reward="Shaped"), None),
        ("sensors", trained(requested=2_000_001), "2,000,001 steps"),
        ("sensors", trained(taken=4_194_304), "4,194,304 steps"),
        ("sensors", trained(requested=1_500_000) | {"init": trained(requested=600_000)}, "2,100,"),
        ("sensors", trained(requested=5) | {"init": {}}, "unknown number of steps"),
        ("sensors", trained(requested=5) | {"init": trained(requested=5, maps=9)}, "maps=9"),
        ("sensors", trained(split="test"), "split='test'"),
        ("sensors", trained(world="paper"), "world='paper'"),
        ("sensors", trained(difficulty={"enemies": 2}), "difficulty={'enemies': 2}"),
        ("sensors", trained(reward="success"), "reward='success'"),
        ("view", trained(), "observation='sensors'"),
        ("escape", trained("escape", observation="view", enemy="online-ea"), None),
        ("escape", trained("escape", observation="view", enemy="random"), "enemy='random'"),
        ("escape", trained(observation="view"), "the game 'mission'"),
        ("escape", trained("hunt", observation="view"), "the game 'hunt'"),
        ("duel", trained("duel", **DUEL), None),
        ("duel", trained("duel", self_play=0.2, **DUEL), "self-play"),
        ("duel", trained("duel", **DUEL | {"opponent": "sparring-test"}), "'sparring-test'"),
        ("duel", trained("duel", teacher="champion", **DUEL), "teacher='champion'"),
    ],
)
def test_an_agent_is_outside_the_track_if_its_own_record_shows_a_reason(name, record, reason):
    reasons = violations(name, **record)
    assert [reason in text for text in reasons] == [True] if reason else reasons == []


def test_a_damaged_record_is_an_error_that_names_its_place():
    with pytest.raises(ValueError, match=r"agent: training, settings, steps: found 'many'"):
        violations("sensors", settings={"steps": "many"})


@pytest.mark.parametrize(
    ("runs", "curves", "message"),
    [
        ([], None, "found no policy"),
        ({"a": ["rbp"], "b": []}, None, "found no policy"),
        ({"ppo": ["rbp"]}, None, "'ppo' is the name of a reference"),
        (["rbp", "rbp"], [[(1, 2)]], "found 1 for the 2 runs"),
        (["rbp"], [[1, 2]], r"\(steps, score\) pairs"),
        (["rbp"], [[(1, float("nan"))]], "curves, score"),
        (["rbp"], {"other": [[]]}, "'other' is not the name"),
    ],
)
def test_bad_runs_and_curves_are_refused(runs, curves, message):
    with pytest.raises(ValueError, match=message):
        SENSORS.score(runs, curves=curves)


@pytest.mark.parametrize("name", NAMES)
def test_every_reference_has_ten_different_runs_and_the_same_tuning_budget(name):
    track = baselines.track(name)
    assert list(track.reference) == ["ppo", "recurrent-ppo", "dqn"]
    for entry in track.reference.values():
        assert len({*map(tuple, entry.map_scores)}) == len(entry.curves) == 10
        assert all(track.budget <= curve[-1][0] < 1.01 * track.budget for curve in entry.curves)
        best = max(entry.tuning, key=entry.tuning.get).removesuffix("100")
        assert len(entry.tuning) == 4 and entry.commands == [f"{best}{seed}" for seed in range(10)]
        assert ("--memory" in shlex.split(best)) == (entry.name == "recurrent-ppo")


def test_the_references_take_under_a_megabyte():
    assert sum(path.stat().st_size for path in REFERENCE_FOLDER.glob("*.json")) < 10**6


def test_the_tables_and_the_plot_keep_names_as_text(tmp_path):
    name = "a_1 & <b>|$\\alpha$ 5%"
    curves = [[(0, 1), (10**6, 30)], [(5 * 10**5, 20)], []]
    results = SENSORS.score({name: ["rbp"] * 3}, curves={name: curves})
    assert results[name].iqm.margin > 0 and list(results) == [name, *SENSORS.reference]
    assert r"a\_1 \& $<$b$>$$|$\$\textbackslash{}alpha\$ 5\% & 3 & " in results.table("latex")
    assert r"| a\_1 &amp; &lt;b&gt;\|\$\\alpha\$ 5% | 3 | " in results.table("markdown")
    curve_axes, _ = results.plot(tmp_path / "track.svg").axes
    assert curve_axes.lines[0].get_xydata().tolist() == [[0, 1], [0.5, 17.75], [1, 30]]
    assert len(curve_axes.lines) == 4 and (tmp_path / "track.svg").stat().st_size


def test_the_command_without_a_policy_shows_the_task_and_the_references(gridwar):
    shown = gridwar("track", "duel").out
    assert "frame_skip=2" in shown and "gridwar train duel --steps 2000000" in shown
    report = json.loads(gridwar("track", "duel", "--json").out)
    reference = baselines.track("duel").reference
    assert report["scores"] == {name: entry.scores for name, entry in reference.items()}
    wins = report["probability_of_improvement"]
    assert wins["ppo"]["dqn"]["mean"] + wins["dqn"]["ppo"]["mean"] == pytest.approx(1)


def test_the_command_groups_files_as_runs_and_marks_what_is_unfair(gridwar, tmp_path):
    files = [tmp_path / f"run-{seed}.npz" for seed in range(3)]
    for file in files:
        baselines.make("ppo-sensors").save(file)
    arguments = "track", "sensors", "optimal", *files, "--name", "big", "--split", "validation"
    report = json.loads(gridwar(*arguments, "--json", "--table", tmp_path / "scores.tex").out)
    assert report["scores"]["optimal"] == [100] and len(report["scores"]["big"]) == 3
    assert report["privileged"] == {"optimal": True, "big": False}
    assert report["outside"]["optimal"] == [] and "the budget is" in report["outside"]["big"][0]
    assert "big (outside the track) & 3" in (tmp_path / "scores.tex").read_text()
    assert "optimal (privileged)" in gridwar(*arguments).out
    assert ".tex or .md" in gridwar("track", "view", "--table", tmp_path / "scores.txt").err
