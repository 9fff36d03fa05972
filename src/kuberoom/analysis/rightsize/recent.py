"""The usage in the last window of a file's samples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kuberoom.analysis.rightsize.statistics import Trace, pooled, summarised, timeline
from kuberoom.analysis.rightsize.usage import FORMAT_VERSION, Usage, Wanted, WorkloadUsage, in_order
from kuberoom.findings.rightsize import OlderSamples
from kuberoom.model.progress import Progress, silent, tracked
from kuberoom.model.report import Finding
from kuberoom.model.workload import WorkloadKey


def recent_usage(
    traces: Sequence[Trace],
    source: str,
    window: int,
    wanted: Wanted,
    *,
    charts: bool = False,
    progress: Progress = silent,
) -> Usage:
    """Each series counts for its own last window, so that one which ended early has advice too."""
    recent = [trace.between(trace.span[1] - window, trace.span[1] + 1) for trace in traces]
    end = int(max(trace.span[1] for trace in traces))
    return Usage(
        FORMAT_VERSION,
        source,
        int(window),
        end - window,
        end,
        in_order(summarised(trace, wanted) for trace in tracked(recent, "Measuring use", progress)),
        tuple(_charts(traces, end - window, end)) if charts else (),
        findings=tuple(_left_out(traces, recent, source, window)),
    )


def _charts(traces: Sequence[Trace], start: int, end: int) -> Iterator[WorkloadUsage]:
    charted: dict[WorkloadKey, list[Trace]] = defaultdict(list)
    for trace in traces:
        charted[trace.key].append(trace.between(start, end + 1))
    for key, parts in charted.items():
        cpu, memory = [s for t in parts for s in t.cpu], [s for t in parts for s in t.memory]
        yield WorkloadUsage(key.namespace, key.kind, key.name, timeline(cpu, memory, start, end))


def _left_out(
    traces: Sequence[Trace], recent: Sequence[Trace], source: str, window: int
) -> Iterator[Finding]:
    def peak(trace: Trace) -> float:
        return float(pooled(trace.memory).values.max(initial=0))

    cut = [pair for pair in zip(traces, recent, strict=True) if pair[0].span != pair[1].span]
    if cut:
        higher = dict.fromkeys(whole.key.name for whole, part in cut if peak(whole) > peak(part))
        yield OlderSamples(source, window, len(cut), list(higher)).finding()
