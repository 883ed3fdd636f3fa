"""The tracks. Any change to a track's envs, data or budget raises its version."""

import copy
import functools
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from typing import Any

import gymnasium as gym

from baselines.evaluation.battle_batch import score_shares
from baselines.evaluation.evaluating import evaluate
from baselines.evaluation.rollout import check_policy
from baselines.evaluation.scoring import score
from baselines.hooks.hook import Hook
from baselines.results.summary import EpisodeTable
from baselines.runs.jobs import run_jobs
from baselines.tracks.entry import TrackEntry, checked_curves, load_references
from baselines.tracks.records import rule_violations, training_record
from baselines.tracks.results import TrackResults
from gym_gridwar.envs.options import BatchingOptions
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import as_policy_list, make, named_policy
from gym_gridwar.utils.checks import check_choice, check_int, short_repr

Wrap = Callable[[Any], Any] | str | None

_MAPS = {"validation": 120, "test": 240}
_OPPONENTS = {"validation": "sparring", "test": "sparring-test"}
_BATTLES = 100
# The seeds of training, of the points of a curve, and of the scored battles lie far apart.
_TRAINING_SEED, _CURVE_SEED, _BATTLE_SEED = 2**40, 2**39, 2**36
_MAX_ENVS = 2**20
_CURVE_EPISODES = {"mission": 1000, "escape": 1000, "duel": 256}
_BATCH_SIZE = 1024


@dataclass(frozen=True)
class Track:
    """A task on which algorithms are compared at equal cost. See docs/guides/tracks.md.

    Attributes:
        name: The track's name.
        version: Scores can be compared only within one version.
        budget: The number of env steps that a run may train for, summed over its envs.
        game: The name of its game in `baselines.train`.
        env_id: The id of the training env.
        env_options: The options of the training env.
    """

    name: str
    version: int
    budget: int
    game: str
    env_id: str
    env_options: dict[str, Any]

    @functools.cached_property
    def reference(self) -> TrackResults:
        """The reference algorithms' results, with the curve, score and command of every run."""
        return TrackResults(self, "test", load_references(self.name, self.version))

    def make_envs(self, num_envs: int, seed: int, **options: Any) -> Any:
        """Return the training envs, as a native Gymnasium vector env that is already seeded.

        Args:
            num_envs: The number of parallel envs.
            seed: The run's seed. Runs with different seeds play different episodes, unless a later
                `reset` is given a seed of its own.
            **options: Those that every vector env takes, such as `autoreset_mode`.
        """
        allowed = [field.name for field in fields(BatchingOptions)]
        if fixed := options.keys() - allowed:
            raise ValueError(
                f"{min(fixed)}: a track fixes its env; make_envs takes only {', '.join(allowed)}"
            )
        first_seed = _TRAINING_SEED + _MAX_ENVS * check_int("seed", seed, 0, 2**32 - 1)
        num_envs = check_int("num_envs", num_envs, 1, _MAX_ENVS)
        envs = gym.make_vec(self.env_id, num_envs, **self.env_options, **options)
        envs.reset(seed=first_seed)
        return envs

    def validate(self, policy: object, *, wrap: Wrap = None) -> float:
        """Return a point for a learning curve: the success rate on validation data, in per cent.

        Args:
            policy: Anything that `make` takes.
            wrap: A function that puts a vector env in the wrappers that the policy needs.
        """
        player, episodes = make(policy), _CURVE_EPISODES[self.game]
        envs = self._scoring_envs(
            episodes if player.evaluates_in_batches else 1, "validation", wrap
        )
        return 100 * score(player, envs, episodes=episodes, seed=_CURVE_SEED).success.mean

    def score(
        self,
        runs: object,
        *,
        curves: Any = None,
        wrap: Wrap = None,
        split: str = "test",
        executor: Executor | None = None,
        progress: bool = False,
    ) -> TrackResults:
        """Score an algorithm's training runs, and return them beside the references.

        Args:
            runs: A list with one policy for each run, which the results call "mine". A dict of
                such lists enters several algorithms by name. `make` describes what a policy is.
            curves: A list of `(steps, validate(policy))` pairs for each run, in a list or a dict
                like `runs`. An agent from `train` brings its own curve.
            wrap: A function, or its "module:attribute", that puts a vector env in the wrappers
                that the policies need.
            split: "test", or "validation" to choose settings. The latter has no references.
            executor: A `concurrent.futures.Executor` that scores runs in parallel.
            progress: Show a progress bar, if standard error is a terminal.
        """
        split = check_choice("split", split, _MAPS)
        references = self.reference if split == "test" else {}
        algorithms = _policies_by_algorithm(runs, references)
        given_curves = checked_curves(curves, {name: len(p) for name, p in algorithms.items()})
        policies = [policy for group in algorithms.values() for policy in group]
        for policy in policies:
            check_policy(policy, self._scoring_envs(1, split, wrap))
        all_records = {name: [*map(training_record, group)] for name, group in algorithms.items()}

        def play(index: int) -> list[float]:
            return self._map_scores(policies[index], split, wrap)

        rows = iter(run_jobs(play, range(len(policies)), executor, progress=progress, unit="runs"))
        options = self.make_envs(1, 0).game.options
        entries = []
        for name, group in algorithms.items():
            records = all_records[name]
            violations = (rule_violations(record, self, options) for record in records)
            entry = TrackEntry(
                name,
                # Equal scores must stay tied when they are stored as text.
                map_scores=[[round(value, 2) for value in next(rows)] for _ in group],
                curves=given_curves.get(name) or [record.points for record in records],
                commands=[record.command for record in records],
                privileged=any(policy.privileged for policy in group),
                outside=[*dict.fromkeys(reason for reasons in violations for reason in reasons)],
            )
            entries.append(entry)
        return TrackResults(self, split, [*references.values()], entries)

    def _scoring_envs(self, num_envs: int, split: str, wrap: Wrap) -> Any:
        data: dict[str, Any] = {"split": split, "maps": _MAPS[split]}
        if self.game == "duel":
            data = {"opponent": _OPPONENTS[split]}
        envs = gym.make_vec(self.env_id, num_envs, **{**self.env_options, **data})
        return envs if wrap is None else Hook("wrap", wrap)(envs)

    def _map_scores(self, policy: Policy, split: str, wrap: Wrap) -> list[float]:
        """Return the success rate on each map, or the share of the points in each battle."""
        most = _BATTLES if self.game == "duel" else _BATCH_SIZE
        envs = self._scoring_envs(most if policy.evaluates_in_batches else 1, split, wrap)
        if self.game == "duel":
            shares = score_shares(policy, envs, _BATTLE_SEED, _BATTLES)
        else:
            shares = EpisodeTable(evaluate(policy, envs)).map_successes().tolist()
        return [100 * share for share in shares]


def _policies_by_algorithm(runs: object, taken: Mapping[str, Any]) -> dict[str, list[Policy]]:
    algorithms = {}
    for name, specs in (runs if isinstance(runs, Mapping) else {"mine": runs}).items():
        if name in taken or not isinstance(name, str):
            problem = "is the name of a reference" if name in taken else "is not a string"
            raise ValueError(f"runs: {short_repr(name)} {problem}; choose another name")
        algorithms[name] = [named_policy(spec)[1] for spec in as_policy_list(specs)]
    if not (algorithms and all(algorithms.values())):
        raise ValueError("runs: found no policy; give one for each training run")
    return algorithms


_VIEW = {"split": "train", "observation": "view"}
_DUEL = {
    "actions": "relative",
    "observation": "waves",
    "reward": "margin",
    "frame_skip": 2,
    "opponent": "sparring",
    "rounds": 20,
}
_TRACKS = {
    name: Track(name, version=1, budget=2_000_000, game=game, env_id=env_id, env_options=options)
    for name, game, env_id, options in (
        ("sensors", "mission", "gym_gridwar:GridWar/MissionRandom-v0", {"split": "train"}),
        ("view", "mission", "gym_gridwar:GridWar/MissionRandom-v0", _VIEW),
        ("escape", "escape", "baselines:GridWar/Escape-v0", _VIEW),
        ("duel", "duel", "gym_gridwar:GridWar/Duel-v1", _DUEL),
    )
}


def track(name: str) -> Track:
    """Return the benchmark track with this `name`: "sensors", "view", "escape" or "duel"."""
    return copy.deepcopy(_TRACKS[check_choice("track", name, _TRACKS)])
