"""Caches in memory. Each is bounded in bytes, since one world can outweigh a thousand others."""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

import cachetools

Function = TypeVar("Function", bound=Callable[..., Any])


def lru_cached(
    megabytes: int, bytes_of: Callable[[Any], int], **options: Any
) -> Callable[[Function], Function]:
    """Cache the most recently used results. `options` may set the `key` of `cachetools.cached`."""
    cache: Any = cachetools.LRUCache(megabytes << 20, bytes_of)
    return cast(Any, cachetools.cached(cache, lock=threading.Lock(), **options))  # type: ignore[no-any-return]


def weakly_cached(function: Function) -> Function:
    """Return the same object for equal calls, for as long as some caller still holds it."""
    results: weakref.WeakValueDictionary[Any, Any] = weakref.WeakValueDictionary()

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if (result := results.get(arguments)) is None:
            result = results[arguments] = function(*arguments)
        return result

    return cast(Function, call)
