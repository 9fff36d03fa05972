"""What differs between two footprints, down to the field."""

from collections.abc import Iterator, Mapping

from kuberoom.analysis.footprint.baseline import Baseline, Baselines, Entry
from kuberoom.analysis.footprint.loads import Loads
from kuberoom.analysis.footprint.renames import renamed, renames
from kuberoom.model.changes import Change, Shift
from kuberoom.model.report import Record
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.workload import Workload
from kuberoom.quantity import in_order

_ABSENT = Entry({}, NOTHING)


class Comparison(Record, frozen=True):
    """With a baseline file or an old version, named in `source`.

    `renamed` gives the old name of each workload that `changes` knows by a new one.
    """

    source: str
    totals: tuple[Shift, ...]
    changes: tuple[Change, ...]
    renamed: dict[str, str]
    new_profiles: tuple[str, ...]
    removed_profiles: tuple[str, ...]

    @property
    def grew(self) -> bool:
        return bool(self.new_profiles) or any(shift.grew for shift in self.totals)


def compare(
    source: str, old: Baselines, new: Baselines, loads: Mapping[str, Loads]
) -> tuple[Comparison, list[Change]]:
    """Also gives the causes: those of the changes that add to a total which grew."""
    totals: list[Shift] = []
    changes: list[Change] = []
    causes: list[Change] = []
    former: dict[str, str] = {}
    for profile in filter(old.__contains__, new):
        names = dict(renames(old[profile], new[profile]))
        former |= {now: was for was, now in names.items()}
        before, after = renamed(old[profile], names), new[profile]
        shifts = list(_shifts(profile, before, after))
        totals += shifts
        workloads = {str(workload): workload for workload in loads[profile].release.workloads}
        for name in sorted(before.workloads.keys() | workloads.keys()):
            for change in _changes(profile, name, before, after, workloads.get(name)):
                changes.append(change)
                if any(_adds_to(shift, change, before, after) for shift in shifts):
                    causes.append(change)
        claims = list(_claim_changes(profile, before, after))
        changes += claims
        if any(shift.resource == "storage" and shift.grew for shift in shifts):
            causes += (change for change in claims if change.grew)
    new_profiles = tuple(profile for profile in new if profile not in old)
    removed = tuple(profile for profile in old if profile not in new)
    return Comparison(source, tuple(totals), tuple(changes), former, new_profiles, removed), causes


def _adds_to(shift: Shift, change: Change, old: Baseline, new: Baseline) -> bool:
    if not (shift.grew and change.grew and change.resource in {shift.resource, "pods"}):
        return False
    before, after = (side.workloads.get(change.workload, _ABSENT) for side in (old, new))
    uncapped = change.field == "maxReplicas" and change.after is None
    return uncapped or _share(after, shift) > _share(before, shift)


def _share(entry: Entry, shift: Shift) -> int:
    each = {"pods": 1, "storage": entry.storage}.get(
        shift.resource, entry.pod.amount(shift.resource)
    )
    return entry.pods.get(shift.scenario, 0) * each


def _shifts(profile: str, old: Baseline, new: Baseline) -> Iterator[Shift]:
    uncapped = not set(new.unbounded) <= set(old.unbounded)
    capped = bool(old.unbounded) and not new.unbounded
    for scenario in WITH_TOTALS:
        before, after = old.ceilings[scenario], new.ceilings[scenario]
        scaling = scenario == "autoscale"
        for name in in_order({*before, *after}):
            was = None if scaling and capped else before.amount(name)
            now = None if scaling and uncapped else after.amount(name)
            if was != now:
                yield Shift(profile, scenario, name, was, now)
        if old.storage and new.storage and old.storage[scenario] != new.storage[scenario]:
            sizes = int(old.storage[scenario]), int(new.storage[scenario])
            yield Shift(profile, scenario, "storage", *sizes)


def _claim_changes(profile: str, old: Baseline, new: Baseline) -> Iterator[Change]:
    for name in sorted({*old.claims, *new.claims}) if old.storage and new.storage else ():
        was, now = (int(side.claims[name]) if name in side.claims else None for side in (old, new))
        if was != now:
            yield Change(profile, name, None, "resources.requests.storage", "storage", was, now)


def _changes(
    profile: str, name: str, old: Baseline, new: Baseline, workload: Workload | None
) -> Iterator[Change]:
    before, after = (side.workloads.get(name, _ABSENT) for side in (old, new))
    for field, was, now in _counts(before, after, workload):
        if field == "maxReplicas":
            was, now = (None if name in old.unbounded else was or 0), now or 0
            now = None if name in new.unbounded else now
        if was != now:
            yield Change(profile, name, None, field, "pods", was, now)
    old_parts, new_parts = _parts(before), _parts(after)
    for part in {**old_parts, **new_parts}:
        container, prefix = part
        first, second = old_parts.get(part, NOTHING), new_parts.get(part, NOTHING)
        for resource in in_order({*first, *second}):
            if first.amount(resource) != second.amount(resource):
                field = _field(workload, container, prefix, resource)
                was, now = first.get(resource), second.get(resource)
                yield Change(profile, name, container, field, resource, was, now)
    if old.storage and new.storage and before.storage != after.storage:
        was, now = int(before.storage) or None, int(after.storage) or None
        yield Change(profile, name, None, "storage claimed by each pod", "storage", was, now)
    for container in after.sidecars.keys() & before.init_containers.keys():
        yield Change(profile, name, container, "restartPolicy: Always", "pods", 0, 1)


def _counts(
    before: Entry, after: Entry, workload: Workload | None
) -> Iterator[tuple[str, int | None, int | None]]:
    """Each count of pods under the name of its field. One that only follows another is left out."""

    def pods(entry: Entry, scenario: str) -> int:
        return entry.pods.get(scenario, 0)

    def surge(entry: Entry) -> int:
        return pods(entry, "rollout") - pods(entry, "steady")

    def ceiling(entry: Entry) -> int:
        return pods(entry, "autoscale")

    def jobs(entry: Entry) -> int:
        return pods(entry, "jobs") - pods(entry, "steady")

    was, now = (entry.pods.get("steady") for entry in (before, after))
    if was or now:
        yield _replicas_field(workload), was, now
    if (was or 0) == (now or 0) or (surge(after) - surge(before)) * ((now or 0) - (was or 0)) < 0:
        yield "maxSurge" if now else "hook pods", surge(before), surge(after)
    scales = any(ceiling(entry) > pods(entry, "steady") for entry in (before, after))
    if scales or (workload and workload.autoscaler) or was == now:
        yield "maxReplicas", ceiling(before), ceiling(after)
    repeats = workload is not None and workload.behaviour == "cronjob"
    yield "parallelism x overlapping runs" if repeats else "parallelism", jobs(before), jobs(after)


def _replicas_field(workload: Workload | None) -> str:
    if workload and workload.behaviour == "daemonset":
        return "pods, one on each node"
    scaled = workload and workload.autoscaler and not workload.replicas_stated
    return "minReplicas" if scaled else "replicas"


def _parts(entry: Entry) -> dict[tuple[str | None, str], Resources]:
    containers = entry.init_containers | entry.sidecars | entry.containers
    return {
        **{(name, "resources.requests"): requests for name, requests in containers.items()},
        (None, "spec.resources.requests"): entry.pod_level,
        (None, "spec.overhead"): entry.overhead,
    }


def _field(workload: Workload | None, name: str | None, prefix: str, resource: str) -> str:
    """The field to edit, which is not the request where something else stands in for it."""
    for container in workload.pod.containers if workload else ():
        for default in container.defaults if container.name == name else ():
            if default.resource == resource:
                return f"{prefix}.{default}" if default.source else f"resources.limits.{resource}"
    return f"{prefix}.{resource}"
