"""`help()` on a public class or function describes every option."""

import enum
import importlib
import importlib.util
import inspect
import re

import pytest
from support.public import MODULES

import baselines
from baselines.hunt.escape import EscapeEnv, EscapeVectorEnv
from baselines.registry import setting_names

HAS_SB3 = importlib.util.find_spec("stable_baselines3")
PUBLIC = {"EscapeEnv": EscapeEnv, "EscapeVectorEnv": EscapeVectorEnv} | {
    f"{module.__name__}.{name}".rpartition("gym_gridwar.")[2]: value
    for module in (importlib.import_module(m) for m in MODULES if HAS_SB3 or "sb3" not in m)
    for name in module.__all__
    if callable(value := getattr(module, name))
}


def parameters(function):
    declared = inspect.signature(function).parameters.values()
    return {entry.name for entry in declared if entry.kind is not entry.VAR_KEYWORD}


def described(value):
    return set(re.findall(r"(?m)(?:`|^ +)(\w+)[`:]", value.__doc__))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_names_every_option(name):
    value = PUBLIC[name]
    assert value.__doc__ and not value.__doc__.startswith(f"{value.__name__}(")
    if not (isinstance(value, type) and issubclass(value, enum.Enum | Exception)):
        assert parameters(value) - {"me"} <= described(value)


@pytest.mark.parametrize(
    "name", [name for name in PUBLIC if re.search(r"(?<!Vec)Env$|_v\d\.\w*env$", name)]
)
def test_an_envs_signature_lists_its_options_in_place_of_keywords(name):
    signature = inspect.signature(PUBLIC[name])
    assert {"observation", "reward", "render_mode"} <= signature.parameters.keys()
    assert parameters(PUBLIC[name]) == signature.parameters.keys()


def test_make_names_every_baselines_settings():
    names = [name for game in ("mission", "tanks", "enemies") for name in baselines.names(game)]
    settings = {setting for name in names for setting in setting_names(name)}
    assert settings - parameters(baselines.EvolutionSettings) <= described(baselines.make)
