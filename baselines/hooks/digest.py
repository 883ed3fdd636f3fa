"""Digests a hook's code, and the values and helpers that it reads.

Unlike the compiler's digest, this one survives a change of line numbers or a library's upgrade.
"""

import dis
import hashlib
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from gym_gridwar.compiled.code_digest import Description, codes_in, is_library, package_of
from gym_gridwar.compiled.snapshot import is_ours


def lasting_digest(hook: Any) -> str:
    inner = getattr(hook, "func", hook)
    home, digest = package_of(inner) if hasattr(inner, "__module__") else "", hashlib.sha256()
    queue = [lambda: hook]  # The closure lets any callable be described as a value.
    for function in queue:
        description = _Lasting(function, home)
        queue += [used for used in dict.fromkeys(description.used) if used not in queue]
        indices = [*map(queue.index, description.used)]
        digest.update(f"{description.text}{indices}".encode(errors="replace"))
    return digest.hexdigest()[:12]


class _Lasting(Description):
    def __init__(self, function: Any, home: str) -> None:
        self._home, self._visited = home, dict[int, Any]()
        self._function = function
        super().__init__(function)

    def _named_in(self, namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """Leave out a global that only shares its name with an attribute, such as `rounds`."""
        named = super()._named_in(namespace)
        if namespace is not getattr(self._function, "__globals__", None):
            return named
        codes = map(dis.get_instructions, codes_in(self._function.__code__))
        read = {op.argval for code in codes for op in code if op.opname == "LOAD_GLOBAL"}
        return [(name, value) for name, value in named if name in read]

    def _is_installed(self, thing: Any) -> bool:
        """Installed code is identified by name alone, unless it is in the hook's own package."""
        file = str(getattr(sys.modules.get(package_of(thing)), "__file__", ""))
        is_elsewhere = "-packages" in file and package_of(thing) != self._home
        return is_elsewhere or is_ours(thing) or is_library(thing)

    def _of(self, value: Any) -> str:
        if isinstance(value, CodeType):
            return self._of((value.co_code, value.co_names, value.co_consts))
        if isinstance(value, ModuleType | FunctionType | type):
            if self._is_installed(value):
                return str(value.__name__)
            return super()._of(value) + self._of(getattr(value, "__kwdefaults__", None))
        if isinstance(value, MethodType):
            return self._of((value.__func__, value.__self__))
        is_users_object = hasattr(value, "__dict__") and not self._is_installed(type(value))
        if is_users_object or isinstance(value, list | dict):  # These may contain themselves.
            if id(value) in self._visited:
                return "again"
            self._visited[id(value)] = value
        parts = self._of((type(value), vars(value))) if is_users_object else ""
        return parts + super()._of(value)
