"""How long work tells its caller where it is."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

Progress = Callable[[str, int, int | None], None]
"""Called with a task's label, the units done, and their total where it is known."""


def silent(label: str, done: int, total: int | None) -> None:
    """The default: report nothing."""


@contextmanager
def stage(label: str, progress: Progress) -> Iterator[None]:
    """For work that has no parts to count."""
    progress(label, 0, 1)
    yield
    progress(label, 1, 1)


def tracked(items: Collection[Item], label: str, progress: Progress) -> Iterator[Item]:
    """The items, with a report before the first and after each hundredth of them."""
    step = len(items) // 100 + 1
    for done, item in enumerate(items):
        if not done % step:
            progress(label, done, len(items))
        yield item
    if items:
        progress(label, len(items), len(items))
