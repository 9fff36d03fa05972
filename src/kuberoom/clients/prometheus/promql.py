"""The parts of queries: metric names, label matchers, and the moments to evaluate at."""

import json
import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.analysis.rightsize.usage import DAY, HOUR

CPU = "container_cpu_usage_seconds_total"
MEMORY = "container_memory_working_set_bytes"
# The rows with no container are parent cgroups, and POD is the sandbox.
CONTAINERS = 'container!="",container!="POD"'

_STEP = 300
# No round period divides it, so that a periodic spike is neither always nor never sampled.
_PRIME_STEP = 293
_SHORTEST_STEP = 10
_POINTS_IN_A_SHORT_WINDOW = 288


def quoted(text: str) -> str:
    """A PromQL string. Names from a cluster stay text, whatever they hold."""
    return json.dumps(text, ensure_ascii=False)


def one_of(label: str, values: Iterable[str]) -> str:
    escaped = (re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", value) for value in sorted(set(values)))
    return f"{label}=~{quoted('|'.join(escaped))}"


def joined(*matchers: str) -> str:
    return ",".join(filter(None, matchers))


class Selection(Struct, frozen=True):
    """Some pods or nodes, each given by its values of `labels`.

    It is `whole` when the first label alone selects exactly these members.
    """

    scope: str
    labels: tuple[str, ...]
    members: tuple[tuple[str, ...], ...]
    whole: bool = False

    @property
    def matchers(self) -> str:
        labels = enumerate(self.labels[:1] if self.whole else self.labels)
        return joined(self.scope, *(one_of(n, (m[i] for m in self.members)) for i, n in labels))

    def part(self, start: int, end: int | None) -> "Selection":
        return replace(self, members=self.members[start:end], whole=False)

    def halves(self) -> tuple["Selection", "Selection"]:
        middle = len(self.members) // 2
        return self.part(0, middle), self.part(middle, None)


class TimeGrid(Struct, frozen=True):
    """A window and its resolution, in seconds. `interval` is the time between scrapes.

    `brief` is for pods that may live less than a step, whose rate an average would understate.
    """

    window: int
    end: int
    interval: int
    brief: bool = False

    @property
    def step(self) -> int:
        usual = _STEP if self.window >= DAY else self.window // _POINTS_IN_A_SHORT_WINDOW
        return max(min(usual, 60) if self.brief else usual, self.interval, _SHORTEST_STEP)

    @property
    def block(self) -> int:
        """The span of each true peak of memory."""
        return HOUR if self.window >= DAY else self.step

    @property
    def start(self) -> int:
        # Query front ends move a range to whole steps, so it starts on one.
        return (self.end - self.window) // self.block * self.block

    @property
    def settled(self) -> int:
        """The latest moment to evaluate a rate at. Some stores hold back their last 30 seconds."""
        return self.end - max(_SHORTEST_STEP, min(60, self.window // 100))

    @property
    def memory_step(self) -> int:
        return _PRIME_STEP if self.step == _STEP > 2 * self.interval else self.step

    def cores(self, matchers: str, metric: str = CPU) -> str:
        """The range spans a step plus the scrape before it, and two scrapes at least."""
        seconds = max(self.step + self.interval, min(4 * self.interval, _STEP))
        function = "irate" if self.brief else "rate"
        return f"{function}({metric}{{{matchers}}}[{seconds * 1000 - 1}ms])"

    def working_set(self, matchers: str, metric: str = MEMORY) -> str:
        selector = f"{metric}{{{matchers}}}"
        # A plain selector looks back five minutes at most.
        slow = 2 * self.interval > _STEP
        return f"last_over_time({selector}[{self.interval}s])" if slow else selector
