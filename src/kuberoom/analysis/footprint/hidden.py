"""Changes that leave the totals level or lower, and yet are no saving."""

from collections.abc import Iterator

from kuberoom.analysis.footprint.baseline import Baseline, Baselines, Entry
from kuberoom.analysis.footprint.renames import renamed, renames
from kuberoom.findings.fact import Fact
from kuberoom.findings.footprint import BecameDaemonSet, NowRefused, RequestsRemoved


def hidden_changes(old: Baselines, new: Baselines, *, is_baseline: bool) -> Iterator[Fact]:
    for profile in filter(old.__contains__, new):
        after = new[profile]
        before = renamed(old[profile], dict(renames(old[profile], after)))
        for name, entry in after.workloads.items():
            was = before.workloads.get(name)
            if was and (removed := _removed_requests(was, entry)):
                yield RequestsRemoved(name, removed, is_baseline)
            if not was and (former := _before_it_was_a_daemon(name, before, after)):
                yield BecameDaemonSet(name, former, is_baseline)
            if entry.refused and not (was and _may_have_been_refused(was, entry, before)):
                yield NowRefused(name, is_baseline)


def _removed_requests(old: Entry, new: Entry) -> tuple[tuple[str, str], ...]:
    """By container, which is empty for the pod's own. They may move between the two levels."""
    before, after = (entry.containers | entry.sidecars for entry in (old, new))
    return tuple(
        (container, name)
        for name in ("cpu", "memory")
        for container, requests in {**before, "": old.pod_level}.items()
        if requests.amount(name) and not new.pod_level.amount(name)
        if (not new.pod.amount(name) if not container else container in after)
        if not (container and after[container].amount(name))
    )


def _before_it_was_a_daemon(name: str, old: Baseline, new: Baseline) -> str | None:
    """A workload of another kind that is gone, and had this name or these containers."""
    kind, _, rest = name.partition("/")
    for gone in sorted(old.workloads.keys() - new.workloads.keys()) if kind == "DaemonSet" else ():
        same = old.workloads[gone].containers.keys() == new.workloads[name].containers.keys()
        if not gone.startswith("DaemonSet/") and (same or gone.partition("/")[2] == rest):
            return gone
    return None


def _may_have_been_refused(old: Entry, new: Entry, baseline: Baseline) -> bool:
    """Version 1 records neither storage nor refusals, so there only a changed pod is blamed."""
    return old.refused or (baseline.storage is None and old.pod == new.pod)
