"""A recipe with the user's changes, which is everything that determines a run's result."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from typing import Any, NamedTuple

from baselines.hooks.hook import Hook
from baselines.learned.env_record import to_plain
from baselines.learned.policy import NetworkPolicy
from baselines.training.fine_tuning import init_env_options, init_policy, init_settings
from baselines.training.games import generates_worlds
from baselines.training.recipes import HUNT_SIDES, RECIPES, Recipe
from baselines.training.settings import POLICY_OPTIONS, SCORES, TrainingSettings
from gym_gridwar.mission import load_worlds
from gym_gridwar.mission.options import GENERATOR_OPTIONS
from gym_gridwar.policies.registry import is_policy_collection, named_policy
from gym_gridwar.utils.checks import as_list, check_choice, check_int, short_repr, suggestion

_FEWEST_ENVS = 16


class Plan(NamedTuple):
    """The plan for one learner. A hunt has one for each `side`."""

    name: str
    side: str | None
    game: str
    settings: TrainingSettings
    env: dict[str, Any]
    seed: int
    init: NetworkPolicy | None
    network: Hook | None
    wrap: Hook | None
    arguments: dict[str, Any]  # The user's own settings, hooks and env options.

    @property
    def label(self) -> str:
        return f"{self.name}-{self.side}" if self.side else self.name

    def identity(self) -> dict[str, Any]:
        """Return what must match for a checkpoint to resume."""
        env = {f"env {key}": _describe_option(key, value) for key, value in self.env.items()}
        settings = asdict(self.settings)
        del settings["eval_every"], settings["workers"]
        if settings["samples"] is None:  # It changes no weight, and format 1 stored this default.
            settings["samples"] = self.game == "enemies"
        for key in ("merge_planes", "shortcuts"):  # Checkpoints of format 1 have neither setting.
            if settings[key] == getattr(TrainingSettings(), key):
                del settings[key]
        hooks = {hook.role: hook.name for hook in (self.network, self.wrap) if hook}
        init = {"init": self.init.settings} if self.init else {}
        return {"game": self.game, "seed": self.seed, **settings, **env, **hooks, **init}

    def env_record(self) -> dict[str, Any]:
        """Return the env's options as plain values, for the weight file."""
        split = {"split": "train"} if generates_worlds(self.game, self.env) else {}
        return split | {key: to_plain(value) for key, value in self.env.items()}

    def command(self) -> str:
        """Return the command line that repeats this run."""
        words = ["gridwar", "train", self.name, "--steps", str(self.settings.steps)]
        for key, value in self.arguments.items():
            flag, value = key.replace("_", "-"), getattr(self.settings, key, value)
            if key == "env":
                value = [f"{name}={_to_text(to_plain(item))}" for name, item in value.items()]
            elif key == "layers":
                value = ",".join(map(str, value))
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            elif key != "steps" and value is not None:
                items = value if isinstance(value, list) else [value]
                words += [word for item in items for word in (f"--{flag}", str(item))]
        return shlex.join([*words, "--seed", str(self.seed)])


def plans_of(
    name: str,
    env: object,
    seed: int,
    changes: Mapping[str, Any],
    init: object = None,
    **hook_specs: Any,
) -> list[Plan]:
    """Return the plan of each learner, given the hooks `network` and `wrap`."""
    name = check_choice("game or agent", name, [*RECIPES, "hunt"])
    if not isinstance(env, Mapping):
        raise ValueError(f"env: found {short_repr(env)}; use a dict of the env's options")
    defaults = asdict(TrainingSettings())
    if unknown := changes.keys() - defaults.keys():
        raise ValueError(f"unknown setting {min(unknown)!r}; {suggestion(min(unknown), defaults)}")
    recipes: Mapping[Any, Recipe] = HUNT_SIDES if name == "hunt" else {None: RECIPES[name]}
    specs = [None] * len(recipes) if init is None else as_list(init) or [init]
    if len(specs) != len(recipes):
        needed = "a vehicle and then the enemies" if name == "hunt" else "one policy"
        raise ValueError(f"init: found {len(specs)} policies; {name} takes {needed}")
    inits = [None if spec is None else init_policy(spec) for spec in specs]
    hooks = {role: Hook(role, spec) for role, spec in hook_specs.items() if spec is not None}
    network, wrap = hooks.get("network"), hooks.get("wrap")
    if network and hasattr(network.function, "training"):
        raise network.error("pass a class or function that takes the observation space")
    arguments = {**changes, "init": [policy.name for policy in inits if policy], "env": {**env}}
    for role, hook in hooks.items():
        arguments[role] = f"{getattr(hook.function, '__module__', '')}:{hook.name}"

    plans = []
    for (side, recipe), policy in zip(recipes.items(), inits, strict=True):
        # The user's own worlds replace the recipe's generated ones.
        replaced = () if generates_worlds(recipe.game, env) else GENERATOR_OPTIONS
        options = {key: value for key, value in recipe.env.items() if key not in replaced}
        # Both sides of a hunt need the same env options. In a conflict, the vehicle's apply.
        for other in filter(None, inits[::-1]):
            options |= init_env_options(other, recipe.game)
        options |= env
        if side:  # The options "enemy" and "vehicle" name the opponents for validation.
            options.pop("vehicle" if side == "vehicle" else "enemy", None)
        adapted = _adapted_defaults(recipe, options, changes, bool(network), policy)
        if hooks or policy or str(options.get("observation")).strip().lower() != "view":
            adapted["merge_planes"] = False
        settings = replace(recipe.settings, **adapted | {**changes})
        seed = check_int("seed", seed, 0, 2**32 - 1)
        plans.append(
            Plan(name, side, recipe.game, settings, options, seed, policy, network, wrap, arguments)
        )
    return plans


def joint_identity(plans: list[Plan]) -> dict[str, Any]:
    """Return the identity of a run. The keys of a second learner begin with its side."""
    first, *others = plans
    pairs = ((plan.side, *item) for plan in others for item in plan.identity().items())
    return first.identity() | {f"{side} {key}": value for side, key, value in pairs}


def _adapted_defaults(
    recipe: Recipe,
    env: Mapping[str, Any],
    changes: Mapping[str, Any],
    has_network: bool,
    init: NetworkPolicy | None,
) -> dict[str, Any]:
    """Return other values for the recipe's settings that do not suit the user's choices."""
    sizes = {key: changes[key] for key in ("steps", "envs", "rollout") if key in changes}
    settings = replace(recipe.settings, minibatches=1, **sizes)
    splits = (check_int(key, changes.get(key) or 1, 1) for key in ("minibatches", "workers"))
    fewest = max(_FEWEST_ENVS, *splits)
    while "envs" not in changes and settings.updates < SCORES and settings.envs >= 2 * fewest:
        settings = replace(settings, envs=settings.envs // 2)
    minibatches = min(recipe.settings.minibatches, settings.envs)
    defaults: dict[str, Any] = {"envs": settings.envs, "minibatches": minibatches}
    if has_network or (init and init.network.encoder):
        defaults |= {"layers": settings.layers[:1], "learning_rate": 1e-3, "precision": "float32"}
    if init:
        defaults |= init_settings(init, replace(settings, **defaults), changes)
    if str(env.get("actions")).strip().lower() == "continuous":
        defaults["samples"] = None
    if env.get("opponent_weights") is not None:
        defaults["self_play"] = 0.0
    return defaults


def _to_text(value: object) -> str:
    return str(value) if isinstance(value, str | PathLike) else json.dumps(value, default=_to_json)


def _to_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "name", short_repr(value))


def _describe_option(key: str, value: Any) -> Any:
    """Describe worlds and policies by content, since a name may stand for a file that changed."""
    if key == "world" and value is not None:
        return load_worlds(value).fingerprint
    if key not in POLICY_OPTIONS:
        return _to_text(value)
    if is_policy_collection(value):
        policies = value.values() if isinstance(value, Mapping) else value
        return [_describe_option(key, policy) for policy in policies]
    _, policy = named_policy(value, "opponent" if "opponent" in key else "policy")
    return policy.identity_for_resume()
