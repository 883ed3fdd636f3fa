"""What PettingZoo and its users ask of every multi-agent id."""

import copy
import importlib
import pickle
import re
import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from support.worlds import drawn, sentry

import baselines  # noqa: F401
from gym_gridwar import EpisodeOverError, make_batch

with warnings.catch_warnings(action="ignore"):  # About PettingZoo's own example envs.
    from pettingzoo import test as checks
    from pettingzoo.test.state_test import state_test

IDS = [name for name in pettingzoo.parallel_registry if name.startswith("GridWar/")]
MODULES = {"Hunt": "gym_gridwar.hunt_v0", "Battle": "gym_gridwar.battle_v1"}
HUNT, BATTLE = "GridWar/Hunt-v0", "GridWar/Battle-v1"
parallel, aec = partial(pettingzoo.make, "parallel"), partial(pettingzoo.make, "aec")
# Three tanks on a small field soon begin to die.
BRIEF = {BATTLE: {"tanks": 3, "field": (260, 260), "cooling": 1}}
pytestmark = pytest.mark.filterwarnings("ignore:.*(different shapes|different .* space sizes)")


def same(one, other):
    return data_equivalence(one, other, exact=True)


def rollout(env, steps=250):
    for seed, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seed)
    results = []
    for _ in range(steps):
        if not env.agents:
            results.append(env.reset())
        if isinstance(env, pettingzoo.ParallelEnv):
            results.append(env.step({a: env.action_space(a).sample() for a in env.agents}))
        else:
            results.append((env.agent_selection, *env.last()))
            done = any(results[-1][3:5])
            env.step(None if done else env.action_space(env.agent_selection).sample())
        results.append(env.state())
    return results


def test_these_are_the_ids():
    assert sorted(IDS) == [BATTLE, "GridWar/Enemies-v0", HUNT]
    assert set(IDS) <= set(pettingzoo.aec_registry)


@pytest.mark.parametrize("env_id", IDS)
def test_pettingzoos_own_tests_pass(env_id):
    checks.parallel_api_test(parallel(env_id), 500)
    checks.api_test(aec(env_id, **BRIEF.get(env_id, {})), 500)
    checks.parallel_seed_test(partial(parallel, env_id))
    checks.seed_test(partial(aec, env_id), 100)
    state_test(aec(env_id), parallel(env_id))
    checks.render_test(partial(aec, env_id))


@pytest.mark.parametrize("env_id", IDS)
def test_pettingzoos_max_cycles_test_passes(env_id):
    name = env_id.removeprefix("GridWar/").rpartition("-")[0]
    module = importlib.import_module(MODULES.get(name, "baselines.enemies_v0"))
    options = {}
    if env_id == HUNT:  # It needs four random actions to be survived, so give them room.
        rows = ["." * 20] * 5 + ["....." + "S" + "." * 13 + "X"] + ["." * 20] * 5
        options = {"world": drawn(" ".join(rows), enemies=[sentry(0, 19)])}
    makers = {kind: partial(getattr(module, kind), **options) for kind in ("env", "parallel_env")}
    if name == "Enemies":
        makers = {kind: partial(make, world="m50-1a") for kind, make in makers.items()}
    checks.max_cycles_test(SimpleNamespace(**makers))


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize(("make", "lead"), [(parallel, 7), (aec, 17)])
def test_copies_and_saved_states_play_on_identically_through_later_episodes(env_id, make, lead):
    env, restored, again = (make(env_id, max_cycles=12, **BRIEF.get(env_id, {})) for _ in range(3))
    for each in (env, again):
        each.reset(seed=4)
        rollout(each, lead)
    state = env.get_state()
    restored.set_state(pickle.loads(pickle.dumps(state)))
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), restored, again]
    future = rollout(env)
    env.set_state(state)
    for other in (env, *copies):
        assert same(rollout(other), future)


@pytest.mark.parametrize("env_id", IDS)
def test_a_missing_unknown_or_wrong_action_names_the_agent_and_changes_nothing(env_id):
    env = parallel(env_id)
    with pytest.raises(EpisodeOverError, match="reset"):
        env.step({})
    env.reset(seed=0)
    good, last = {agent: env.action_space(agent).sample() for agent in env.agents}, env.agents[-1]
    before = env.get_state()
    for wrong, named in (
        ({agent: good[agent] for agent in env.agents[:-1]}, last),
        (good | {"ghost_0": 0}, "ghost_0"),
        (good | {last: np.full(5, np.nan)}, last),
        (good | {last: 9}, last),
        (good | {last: True}, last),
        ([*good.values()], "a dict"),
    ):
        with pytest.raises(ValueError, match=named):
            env.step(wrong)
        assert same(env.get_state(), before)
    turns = aec(env_id)
    turns.reset(seed=0)
    before = turns.get_state()
    with pytest.raises(ValueError, match=turns.agent_selection):
        turns.step(None)
    assert same(turns.get_state(), before)


@pytest.mark.parametrize("env_id", IDS)
def test_an_episode_ends_for_all_alike_and_one_more_empty_step_is_harmless(env_id):
    env = parallel(env_id, max_cycles=1)
    keys = [[*info] for info in env.reset(seed=1)[1].values()]
    *_, truncations, infos = rollout(env, 1)[0]
    assert all(truncations.values()) and env.agents == []
    assert [[*info] for info in infos.values()] == keys
    assert env.step({}) == ({}, {}, {}, {}, {}) and env.state() in env.state_space
    with pytest.raises(EpisodeOverError):
        env.step({env.possible_agents[0]: 0})


@pytest.mark.parametrize("env_id", IDS)
def test_agents_are_named_by_team_and_a_team_shares_its_spaces(env_id):
    env = pettingzoo.make("parallel", env_id.replace("-v", "_v"))
    teams = {}
    for agent in env.possible_agents:
        spaces = env.observation_space(agent), env.action_space(agent)
        assert spaces[0] is env.observation_space(agent) and spaces[1] is env.action_space(agent)
        assert teams.setdefault(re.fullmatch(r"([a-z]+)_\d+", agent)[1], spaces) == spaces
        assert len(spaces[0].shape) == 1 and spaces[0].dtype == np.float32
    assert len(teams) == (2 if env_id == HUNT else 1)


@pytest.mark.parametrize("env_id", IDS)
def test_whole_episodes_give_fresh_dicts_of_plain_values_and_the_dead_leave(env_id):
    env, dicts, kinds = parallel(env_id, **BRIEF.get(env_id, {})), [], set()
    for seed, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seed)
    for seed in range(3):
        dicts += env.reset(seed=seed, options={"options": 1})
        while playing := list(env.agents):
            step = env.step({agent: env.action_space(agent).sample() for agent in playing})
            observation, rewards, ended, truncated, infos = step
            assert all(list(each) == playing for each in step)
            assert env.agents == [
                agent for agent in playing if not (ended[agent] or truncated[agent])
            ]
            assert all(observation[agent] in env.observation_space(agent) for agent in playing)
            assert {*map(type, rewards.values())} == {float}
            assert {*map(type, [*ended.values(), *truncated.values()])} == {bool}
            kinds |= {tuple((k, type(v)) for k, v in info.items()) for info in infos.values()}
            dicts += [*step, *infos.values()]
        assert all(ended.values()) or all(truncated.values())
        assert env.state() in env.state_space
    (only,) = kinds
    assert {kind for _, kind in only} <= {int, float, bool}
    assert len({*map(id, dicts)}) == len(dicts)


@pytest.mark.parametrize("env_id", [HUNT, BATTLE])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_batch_equals_as_many_parallel_envs(env_id, mode):
    options = {"max_cycles": 70, **BRIEF.get(env_id, {})}
    batch = make_batch(env_id, 4, autoreset_mode=mode, num_threads=2, **options)
    envs, agents = [parallel(env_id, **options) for _ in range(4)], batch.possible_agents

    def check(index, observation, infos, table, columns):
        for seat, agent in enumerate(agents):
            row = observation.get(agent, np.zeros(0))
            assert table[seat].tolist() == np.pad(row, (0, table.shape[1] - len(row))).tolist()
            for key, value in infos.get(agent, {}).items():
                assert np.broadcast_to(columns[key][index], len(agents))[seat] == value

    observations, infos = batch.reset(seed=3)
    for index, env in enumerate(envs):
        check(index, *env.reset(seed=3 + index), observations[index], infos)
    batch.action_space.seed(0)
    endings = early = 0
    for _ in range(220):
        actions = batch.action_space.sample()
        observations, rewards, ended, truncated, infos = batch.step(actions)
        assert observations in batch.observation_space
        over = (ended | truncated).all(axis=1)
        endings, early = endings + over.sum(), early + (ended.any(axis=1) & ~over).sum()
        for index, env in enumerate(envs):
            if not env.agents:
                assert not (rewards[index].any() or ended[index].any() or truncated[index].any())
                check(index, *env.reset(), observations[index], infos)
                continue
            observation, reward, dead, _, told = env.step(
                dict(zip(agents, actions[index], strict=True))
            )
            assert rewards[index].tolist() == [reward.get(agent, 0) for agent in agents]
            assert ended[index].tolist() == [dead.get(agent, True) for agent in agents]
            assert over[index] == (not env.agents)
            if over[index] and mode is AutoresetMode.SAME_STEP:
                check(index, observation, told, infos["final_obs"][index], infos["final_info"])
                observation, told = env.reset()
            check(index, observation, told, observations[index], infos)
        if over.any() and mode is AutoresetMode.DISABLED:
            batch.reset(options={"reset_mask": over})
            [env.reset() for env in envs if not env.agents]
        assert same(batch.state(), np.array([env.state() for env in envs]))
    assert endings >= 8 and (early > 0) == (env_id == BATTLE)
    batch.close()


def test_a_batch_names_the_agent_of_a_wrong_action():
    batch = make_batch(HUNT, 3, world="m15-2a")
    batch.reset(seed=0)
    with pytest.raises(ValueError, match="3 for vehicle_0 in env 2"):
        batch.step([[0, 3, 3, 3], [0, 0, 0, 0], [3, 0, 0, 0]])
    with pytest.raises(ValueError, match=r"shape \(3, 4\)"):
        batch.step([0, 0, 0])
