"""Size on the earlier part of the history, and score each policy on the later part."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.analysis.rightsize.advice import Adviser, Case
from kuberoom.analysis.rightsize.cases import match_usage
from kuberoom.analysis.rightsize.node_replay import (
    ASSUMED_NODE,
    Use,
    replay,
    use_of_replicas,
    usual_size,
)
from kuberoom.analysis.rightsize.policies import Policy, all_policies, request_for, wanted_by
from kuberoom.analysis.rightsize.report import Backtest, Score
from kuberoom.analysis.rightsize.settings import RESOURCES, RightsizeSettings
from kuberoom.analysis.rightsize.statistics import Array, Trace, highest_by, pooled, summarised
from kuberoom.analysis.rightsize.usage import DAY, HOUR, ContainerUsage
from kuberoom.errors import InputError
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent, tracked
from kuberoom.model.settings import format_duration
from kuberoom.model.workload import Workload, WorkloadKey


class ShortHistoryError(InputError):
    """No series can be both sized and scored."""


class _Trial(NamedTuple):
    """What was known of one series, and what then happened."""

    trace: Trace
    known: ContainerUsage
    cpu: Array
    memory: Array
    daily_peaks: Array


class _Pods(NamedTuple):
    """A workload's containers, and what each of its replicas used in all of them."""

    cases: list[Case]
    use: Use


def backtest(
    traces: Sequence[Trace],
    settings: RightsizeSettings,
    cluster: Snapshot | None,
    only: Policy | None = None,
    progress: Progress = silent,
) -> Backtest:
    """Each series is sized on its first window and scored on its second.

    Where no series is longer than the window, the history is cut in half instead. Nodes are
    scored too, unless `cluster` is None.
    """
    longest = max((last - first for first, last in (trace.span for trace in traces)), default=0)
    earlier = int(settings.window)
    if longest < earlier + min(earlier, DAY) / 2:
        earlier = int((longest + HOUR) // (2 * DAY)) * DAY
    policies = [only] if only else list(all_policies(settings).values())
    later = min(settings.window, -(-int(longest + 1 - earlier) // HOUR) * HOUR)
    each = tracked(traces, "Sizing on earlier history", progress)
    trials = [t for trace in each if (t := _trial(trace, earlier, later, policies, settings))]
    if not trials:
        raise ShortHistoryError(
            "--backtest needs two days of history or more, to size on the first part and score "
            f"the second; the longest series spans {format_duration(int(longest))}, and none has "
            "enough samples in both parts"
        )
    scored = tracked(policies, "Scoring policies", progress)
    result = Backtest(
        earlier,
        int(later),
        series=len(trials),
        skipped=len(traces) - len(trials),
        days=sum(len(trial.daily_peaks) for trial in trials),
        policies=tuple(_score(policy, trials, settings.floors.other) for policy in scored),
    )
    return result if cluster is None else _with_nodes(result, trials, settings, cluster, progress)


def _with_nodes(
    result: Backtest,
    trials: Sequence[_Trial],
    settings: RightsizeSettings,
    cluster: Snapshot,
    progress: Progress,
) -> Backtest:
    size = usual_size(cluster.nodes)
    pods = list(_pods(result, trials, cluster.workloads))
    use, policies, scores = np.concatenate([one.use for one in pods]), all_policies(settings), []
    for score in tracked(result.policies, "Replaying on nodes", progress):
        adviser = Adviser(policies[score.policy], settings, result.sized_seconds)
        each = [_requests(adviser, one.cases) for one in pods]
        requests = np.repeat(np.array(each, float), [len(one.use) for one in pods], axis=0)
        nodes, cpu, memory = replay(requests, use, size or ASSUMED_NODE)
        scores.append(
            replace(score, nodes=nodes, node_cpu_time_over=cpu, node_memory_time_over=memory)
        )
    return replace(
        result,
        policies=tuple(scores),
        node={name: (size or ASSUMED_NODE).get(name) for name in RESOURCES},
        node_basis="declared" if size else "assumed",
    )


def _pods(
    result: Backtest, trials: Sequence[_Trial], workloads: Sequence[Workload]
) -> Iterator[_Pods]:
    found, _ = match_usage(workloads, (trial.known for trial in trials))
    by_key = {workload.key: workload for workload in workloads}
    owners = {(usage.key, usage.container): by_key[key] for (key, _), usage in found.items()}
    members: dict[WorkloadKey, list[_Trial]] = defaultdict(list)
    for trial in trials:
        members[trial.trace.key].append(trial)
    first = min(trial.trace.span[0] for trial in trials)
    for key, containers in members.items():
        # One that started days later is moved by whole days, so that it keeps its time of day.
        days_late = (min(trial.trace.span[0] for trial in containers) - first) // DAY
        start = first + days_late * DAY + result.sized_seconds
        parts = [use_of_replicas(t.trace, start, result.scored_seconds) for t in containers]
        use = np.zeros_like(max(parts, key=len))
        for part in parts:
            use[: len(part)] += part
        cases = []
        for trial in containers:
            workload = owners.get((key, trial.known.container))
            kind = workload.key.kind if workload else key.kind
            cases.append(Case(replace(trial.known, kind=kind, pods=len(use)), workload))
        yield _Pods(cases, use)


def _requests(adviser: Adviser, cases: Sequence[Case]) -> list[int]:
    return [sum(adviser.request(case, resource) for case in cases) for resource in RESOURCES]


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
    return _Trial(trace, known, pooled(future.cpu).values, memory, peaks)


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
