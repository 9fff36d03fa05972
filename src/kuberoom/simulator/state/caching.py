"""Caches that go with their object, without waiting for the garbage collector."""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from types import MethodType
from typing import ParamSpec, TypeVar, cast

_P = ParamSpec("_P")
_T = TypeVar("_T")


def cached_method(method: Callable[_P, _T], most: int | None = None) -> Callable[_P, _T]:
    """For an object to keep of its own method. `functools.cache` would make that a cycle.

    Unlike a method, the result does not keep its object alive, so a caller must hold the object.
    """
    assert isinstance(method, MethodType)
    unbound = partial(method.__func__, weakref.proxy(method.__self__))
    return cast("Callable[_P, _T]", lru_cache(most)(unbound))
