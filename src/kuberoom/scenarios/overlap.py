"""Which Jobs and CronJobs run at the same time."""

from collections.abc import Iterable
from typing import NamedTuple

from kuberoom.findings.unknowns import AssumedOverlap
from kuberoom.kube.rules.cron import parse_schedule
from kuberoom.model.name_patterns import values_for
from kuberoom.model.report import Finding
from kuberoom.model.workload import Batch, Workload
from kuberoom.quantity import divide_up
from kuberoom.scenarios.peaks import Load, Replicas
from kuberoom.scenarios.settings import JobSettings


class Overlap(NamedTuple):
    """`moments` are the fullest sets of pods that run together; there is at least one."""

    moments: list[Load]
    findings: list[Finding]


def run_duration(workload: Workload, batch: Batch, settings: JobSettings) -> int | None:
    """Seconds: as declared for it, else its longest run on record, else the declared default."""
    declared = max(values_for(settings.durations, workload.key), default=0)
    seconds = declared or max(batch.durations, default=0)
    found = seconds or settings.default_duration
    return min(found, batch.deadline or found) if found else None


def job_overlap(workloads: Iterable[Workload], settings: JobSettings) -> Overlap:
    """A Job may run at any time, and so may a CronJob whose runs are of unknown length."""
    always: Load = []
    timed: list[tuple[Workload, Batch, int]] = []
    unknown = []
    for workload in workloads:
        batch = workload.batch
        if batch is None or workload.hook or not workload.replicas or batch.suspended:
            continue
        seconds = run_duration(workload, batch, settings) if batch.schedule else None
        if seconds is None:
            always.append(Replicas(workload, workload.replicas))
            unknown += [workload.key.name] if batch.schedule else []
        elif every := parse_schedule(batch.schedule).every:
            runs = divide_up(seconds, every) if batch.concurrency == "Allow" else 1
            always.append(Replicas(workload, workload.replicas * runs))
        else:
            timed.append((workload, batch, seconds))
    findings = [AssumedOverlap(tuple(unknown)).finding()] if unknown else []
    if not timed:
        return Overlap([always], findings)
    from kuberoom.scenarios.timetable import fullest_moments  # needs numpy

    moments, notes = fullest_moments(timed)
    return Overlap([always + moment for moment in moments], findings + notes)
