"""Work in threads, which Ctrl-C, a failure or a deadline ends without waiting."""

import contextlib
import queue
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from kuberoom.model.progress import Progress, silent

AT_ONCE = 8

Task = TypeVar("Task")
Result = TypeVar("Result")


def within(seconds: float | None, work: Callable[[], Result]) -> Result:
    """Raises TimeoutError after that long, and leaves the work to end by itself."""
    if not seconds:
        return work()
    outcome: queue.SimpleQueue[tuple[Result] | BaseException] = queue.SimpleQueue()

    def run() -> None:
        try:
            outcome.put((work(),))
        except BaseException as error:
            outcome.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        ended = outcome.get(timeout=min(seconds, threading.TIMEOUT_MAX))
    except queue.Empty:
        raise TimeoutError from None
    if isinstance(ended, BaseException):
        raise ended
    return ended[0]


def concurrently(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    label: str = "",
    progress: Progress = silent,
) -> list[Result]:
    """The results in the order of the tasks. `progress` is called only from this thread."""
    return concurrently_with_progress(lambda task, _: work(task), tasks, label, progress)


def concurrently_with_progress(
    work: Callable[[Task, Progress], Result], tasks: Sequence[Task], label: str, progress: Progress
) -> list[Result]:
    """For work that reports progress of its own, which is passed on from this thread."""
    waiting = list(enumerate(tasks))[::-1]
    results: dict[int, Result] = {}
    events: queue.SimpleQueue[Callable[[], None] | BaseException] = queue.SimpleQueue()

    def relay(label: str, done: int, total: int | None) -> None:
        events.put(partial(progress, label, done, total))

    def finish(index: int, result: Result) -> None:
        results[index] = result
        progress(label, len(results), len(tasks))

    def serve() -> None:
        while True:
            try:
                index, task = waiting.pop()
            except IndexError:
                return
            try:
                events.put(partial(finish, index, work(task, relay)))
            except BaseException as error:
                events.put(error)
                return

    # An executor's threads would be waited for at exit, each up to its timeout.
    for _ in range(min(AT_ONCE, len(tasks))):
        threading.Thread(target=serve, daemon=True).start()
    try:
        while len(results) < len(tasks):
            # On Windows, Ctrl-C does not interrupt a wait that has no timeout.
            with contextlib.suppress(queue.Empty):
                event = events.get(timeout=0.2)
                if isinstance(event, BaseException):
                    raise event
                event()
    finally:
        waiting.clear()
    return [results[index] for index in range(len(tasks))]
