import gymnasium as gym
import numpy as np
import pytest
from support import reference
from support.worlds import MISSION, drawn, mission_on, tiny_world

import baselines
from baselines.mission.rbp import SHIPPED, load_table, save_table
from baselines.mission.rule_learning import LearningSettings, learn_rules
from gym_gridwar.mission import Enemy

OPTIONS = {"ppo-view": {"observation": "view"}}


def solved(policy, **options):
    return baselines.evaluate(policy, gym.make(MISSION, **options)).summary().solved.mean


def test_the_worlds_are_calibrated_as_the_docs_say():
    assert 24 <= solved("rbp") <= 36
    assert solved("astar") <= 45
    assert solved("optimal") == 60


def test_astar_is_optimal_on_the_static_game():
    worlds = [tiny_world(seed, 5, steps=(3, 12)).static() for seed in range(150)]
    episodes = baselines.evaluate("astar", gym.make(MISSION, world=worlds))
    for world, episode in zip(worlds, episodes, strict=True):
        best = min(reference.all_successes(world), key=reference.rank, default=None)
        assert (best is not None) == episode.is_success
        assert best in (None, (episode.time, episode.fuel, episode.resistance))


def test_astar_drives_into_a_patrol_that_optimal_dodges():
    env = mission_on(drawn("S..X ....", enemies=[Enemy((1, 1), 1, (0, 0), 0)]))
    assert [episode.outcome for episode in baselines.evaluate(["astar", "optimal"], env)] == [
        "death",
        "success",
    ]


@pytest.mark.parametrize("name", baselines.names())
def test_an_unsolvable_world_ends_in_a_plain_failure(name):
    env = mission_on(drawn("S.~X ..~."), **OPTIONS.get(name, {}))
    (episode,) = baselines.evaluate(name, env)
    assert (episode.is_success, episode.optimal_time, episode.regret) == (False, None, 0)


def test_a_planner_plans_again_when_the_env_departs_from_its_plan():
    env, policy = mission_on(drawn("S...X")), baselines.make("optimal")
    policy.reset(env)
    assert policy.plan == (0, 0, 0, 0)
    env.step(policy.act(None))
    policy.act(None)
    env.step(1)
    assert policy.act(None) == 2
    assert policy.plan == (2, 0, 0, 0)


def test_which_policies_are_privileged_and_which_predict_batches():
    for name in baselines.names():
        policy = baselines.make(name)
        assert policy.privileged == (name in ("astar", "ep", "ep+", "ep+astar", "optimal"))
        if not policy.privileged and name != "mapper":
            observations = gym.make_vec(MISSION, 50, **OPTIONS.get(name, {})).reset(seed=0)[0]
            actions, state = policy.predict(observations, None, None, True)
            assert actions.shape == (50,) and (state is not None) == name.startswith("ppo")
            assert set(actions) == {0, 1, 2}


def test_rbp_needs_only_the_sensors_and_never_drives_into_what_it_senses():
    envs, rbp = gym.make_vec(MISSION, 200, observation="view"), baselines.make("RBP")
    observations, _ = envs.reset(seed=0)
    for _ in range(200):
        actions, _ = rbp.predict(observations)
        assert rbp.act(observations[0, :43]) == actions[0]
        observations, _, _, _, infos = envs.step(actions)
        assert infos["outcome"].max() <= 5


def test_learning_is_repeatable_and_its_score_is_what_the_env_gives(tmp_path):
    _, unevolved = learn_rules(LearningSettings(maps=8, generations=1))
    table, share = learn_rules(LearningSettings(maps=8, generations=2000))
    assert share > unevolved + 0.1
    assert np.array_equal(table, learn_rules(LearningSettings(maps=8, generations=2000))[0])
    save_table(tmp_path / "rules.json", table, {})
    env = gym.make("GridWar/MissionRandom-v0", maps=8)
    results = baselines.evaluate(baselines.make("rbp", rules=tmp_path / "rules.json"), env)
    assert results.summary().solved.mean == round(share * 96)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "newer"),
        ("FFF", "FXF", "letters F, L and R"),
        ("}", "", "JSON"),
    ],
)
def test_a_wrong_rule_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "rules.json").write_text(SHIPPED.read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"rules.json.*{message}"):
        load_table(tmp_path / "rules.json")


def test_wrong_names_and_settings_say_what_would_work():
    with pytest.raises(ValueError, match=r"unknown policy 'optimla'.*optimal"):
        baselines.make("optimla")
    with pytest.raises(ValueError, match="unknown setting 'rule' for rbp; it takes rules"):
        baselines.make("rbp", rule=1)
    with pytest.raises(ValueError, match="rbp needs a mission's"):
        baselines.make("rbp").act(np.zeros(4))
    with pytest.raises(RuntimeError, match="call reset"):
        baselines.make("astar").act(None)
