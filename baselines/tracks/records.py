"""Reads an agent's record of its own training, and checks it against the rules of a track."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from baselines.learned.env_record import model_record, to_plain
from baselines.learned.policy import NetworkPolicy
from baselines.tracks.entry import Curve
from baselines.training.recipes import RECIPES
from gym_gridwar.mission import Difficulty
from gym_gridwar.mission.options import DEFAULT_MAPS
from gym_gridwar.policies.policy import Policy
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt, validate

_LAST_ROLLOUT = 0.1  # A trainer may finish its last rollout, within this share of the budget.
# These options only add infos, or change how often each of the track's own tasks comes up.
_FREE_OPTIONS = {"regret", "cost", "world_weights", "opponent_weights"}
# The values that an option has if it is left out or None, where its class does not say so.
_IMPLIED = {
    "split": "train",
    "maps": DEFAULT_MAPS,
    "size": [15, 30, 50],
    "difficulty": {},
    "enemy": "online-ea",
    "opponent": "walls",
}


@dataclass
class _Settings:
    steps: BoundedInt = 0
    self_play: BoundedFloat = 0.0


@dataclass
class _Point:
    steps: BoundedInt
    success: BoundedFloat


@dataclass
class Record:
    """The parts of an agent's `training` that a track reads. Any of them may be missing."""

    command: str | None = None
    game: str | None = None
    steps: BoundedInt = 0
    settings: _Settings = field(default_factory=_Settings)
    env: dict[str, Any] = field(default_factory=dict)
    curve: list[_Point] = field(default_factory=list)
    init: "Record | None" = None

    @property
    def steps_taken(self) -> int:
        return self.curve[-1].steps if self.curve else self.steps or self.settings.steps

    @property
    def points(self) -> Curve:
        return [(point.steps, round(100 * point.success, 2)) for point in self.curve]


def training_record(policy: Policy) -> Record:
    """Return the record of a weight file or an SB3 model. Any other policy has an empty one."""
    if isinstance(policy, NetworkPolicy):
        return validate(f"{policy.name}: training", Record, policy.training)
    model: Any = getattr(policy, "agent_object", None)
    envs = model.get_env() if hasattr(model, "get_env") else None
    return validate(policy.name, Record, model_record(model, envs))


def rule_violations(record: Record, track: Any, options: Any) -> Iterator[str]:
    """Yield each reason why `record` is outside `track`, whose training env has these `options`."""
    stages = [record]
    while init := stages[-1].init:
        stages.append(init)
    taken = sum(stage.steps_taken for stage in stages)
    requested = sum(stage.settings.steps or stage.steps_taken for stage in stages)
    if min(requested, taken) > track.budget or taken > track.budget * (1 + _LAST_ROLLOUT):
        yield f"it trained for {taken:,} steps, and the budget is {track.budget:,}"
    if not all(stage.steps_taken for stage in stages[1:]):
        yield "it started from an agent that trained for an unknown number of steps"
    for stage in stages:
        yield from _other_data(stage, track, options)


def _other_data(record: Record, track: Any, options: Any) -> Iterator[str]:
    game = record.game
    match str(record.command).split():
        case ["gridwar", "train", name, *_]:
            game = RECIPES[name].game if name in RECIPES else name
    if game not in (None, "tank", track.game):
        yield f"it trained in the game {short_repr(game)}"
        return
    if record.settings.self_play:
        yield "it trained with self-play"
    defaults = {option.name: to_plain(option.default) for option in fields(options)}
    # A record that names no game may be incomplete, so only the options that it has are compared.
    for key in sorted({*record.env, *(track.env_options if game else ())} - _FREE_OPTIONS):
        ours, theirs = (_value_of(key, defaults | env) for env in (track.env_options, record.env))
        if ours != theirs:
            yield f"it trained with {key}={short_repr(theirs)}"


def _value_of(key: str, options: Mapping[str, Any]) -> Any:
    """Return an option's value, in a form that does not depend on how it was written."""
    value = _IMPLIED.get(key) if options.get(key) is None else options[key]
    if key == "difficulty" and isinstance(value, Mapping):
        usual = vars(Difficulty())
        return {name: factor for name, factor in value.items() if factor != usual.get(name)}
    if key in ("opponent", "enemy") and isinstance(value, list) and len(value) == 1:
        (value,) = value
    return value.strip().lower() if isinstance(value, str) and key != "world" else value
