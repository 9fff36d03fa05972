"""Recognising a workload under a new name, so that it is not blamed for all that it requests."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.analysis.footprint.baseline import Baseline


def renames(old: Baseline, new: Baseline) -> Iterator[tuple[str, str]]:
    """The old and new name of each workload that kept its kind and its containers' names.

    Where several are alike in those, the ones that kept their size are paired first.
    """
    arrivals = _missing_from(old, new)
    for likeness, departed in _missing_from(new, old).items():
        arrived, resized = arrivals.get(likeness, []), []
        for before in departed:
            same = (name for name in arrived if new.workloads[name] == old.workloads[before])
            if after := next(same, None):
                arrived.remove(after)
                yield before, after
            else:
                resized.append(before)
        if len(resized) == len(arrived) == 1:
            yield resized[0], arrived[0]


def renamed(baseline: Baseline, names: dict[str, str]) -> Baseline:
    return replace(
        baseline,
        unbounded=tuple(names.get(name, name) for name in baseline.unbounded),
        workloads={names.get(name, name): entry for name, entry in baseline.workloads.items()},
    )


def _missing_from(other: Baseline, baseline: Baseline) -> dict[tuple[str, ...], list[str]]:
    alike = defaultdict(list)
    for name in sorted(baseline.workloads.keys() - other.workloads.keys()):
        kind = name.partition("/")[0]
        alike[(kind, *sorted(baseline.workloads[name].containers))].append(name)
    return alike
