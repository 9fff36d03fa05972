"""Size on the earlier part of the history, and score each policy on the later part."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kuberoom.analysis.rightsize.policies import Policy, all_policies, request_for, wanted_by
from kuberoom.analysis.rightsize.report import Backtest, Score
from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.analysis.rightsize.statistics import Array, Trace, highest_by, pooled, summarised
from kuberoom.analysis.rightsize.usage import DAY, HOUR, ContainerUsage
from kuberoom.errors import InputError
from kuberoom.model.settings import format_duration


class _Trial(NamedTuple):
    """What was known of one series, and what then happened."""

    known: ContainerUsage
    cpu: Array
    memory: Array
    daily_peaks: Array


def backtest(traces: Sequence[Trace], settings: RightsizeSettings) -> Backtest:
    """Each series is sized on its first window and scored on its second.

    Where no series is longer than the window, the history is cut in half instead.
    """
    longest = max((last - first for first, last in (trace.span for trace in traces)), default=0)
    earlier = int(settings.window)
    if longest < earlier + min(earlier, DAY) / 2:
        earlier = int((longest + HOUR) // (2 * DAY)) * DAY
    policies = list(all_policies(settings).values())
    later = min(settings.window, -(-int(longest + 1 - earlier) // HOUR) * HOUR)
    trials = [t for trace in traces if (t := _trial(trace, earlier, later, policies, settings))]
    if not trials:
        raise InputError(
            "--backtest needs two days of history or more, to size on the first part and score "
            f"the second; the longest series spans {format_duration(int(longest))}, and none has "
            "enough samples in both parts"
        )
    return Backtest(
        earlier,
        int(later),
        series=len(trials),
        skipped=len(traces) - len(trials),
        days=sum(len(trial.daily_peaks) for trial in trials),
        policies=tuple(_score(policy, trials, settings.floors.other) for policy in policies),
    )


def _trial(
    trace: Trace, earlier: int, later: int, policies: list[Policy], settings: RightsizeSettings
) -> _Trial | None:
    start, _ = trace.span
    cut = start + earlier
    known = summarised(trace.between(start, cut), wanted_by(policies))
    future = trace.between(cut, cut + later)
    least = min(settings.least_history_to_lower, earlier // 2)
    enough = min(known.cpu.seconds, known.memory.seconds) >= max(1, least)
    if not (enough and future.cpu and future.memory):
        return None
    times, memory = pooled(future.memory)
    peaks = highest_by((times - cut) // DAY, memory).values
    return _Trial(known, pooled(future.cpu).values, memory, peaks)


def _score(policy: Policy, trials: Sequence[_Trial], floor: int) -> Score:
    cpu = [request_for(policy.cpu, trial.known.cpu, floor) for trial in trials]
    memory = [request_for(policy.memory, trial.known.memory, floor) for trial in trials]
    return Score(
        policy.name,
        _reserved_over_used(cpu, [trial.cpu for trial in trials]),
        _share_over(cpu, [trial.cpu for trial in trials]),
        _reserved_over_used(memory, [trial.memory for trial in trials]),
        _share_over(memory, [trial.daily_peaks for trial in trials]),
    )


def _reserved_over_used(requests: Iterable[int], used: Sequence[Array]) -> float | None:
    reserved = sum(request * len(values) for request, values in zip(requests, used, strict=True))
    total = sum(float(values.sum()) for values in used)
    return round(reserved / total, 4) if total else None


def _share_over(requests: Iterable[int], used: Sequence[Array]) -> float:
    over = sum(np.count_nonzero(v > request) for request, v in zip(requests, used, strict=True))
    return round(int(over) / sum(map(len, used)), 5)
