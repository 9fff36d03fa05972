"""CronJobs of known duration on the calendar, minute by minute."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from kuberoom.errors import InputError
from kuberoom.findings.unknowns import AssumedUtc, SchedulesAssumedToCoincide
from kuberoom.kube.rules.cron import Schedule, parse_schedule
from kuberoom.model.report import Finding
from kuberoom.model.workload import Batch, Workload
from kuberoom.quantity import divide_up
from kuberoom.scenarios.peaks import Load, Replicas

Counts = NDArray[np.int64]
Timed = tuple[Workload, Batch, int]

_DAY = 1440
# Dates and weekdays repeat every 28 years, so this span holds every combination.
_DAYS = np.arange("2026-01-01", "2054-01-01", dtype="datetime64[D]")
_LONGEST_RUN_DAYS = 400
_MOST_DAY_PATTERNS = 500
_MOST_MOMENTS = 2000


def fullest_moments(timed: Sequence[Timed]) -> tuple[list[Load], list[Finding]]:
    """The sets of runs that coincide and are not part of a larger such set."""
    schedules = [parse_schedule(batch.schedule) for _, batch, _ in timed]
    minutes = [min(divide_up(seconds, 60), _LONGEST_RUN_DAYS * _DAY) for _, _, seconds in timed]
    # Under Forbid a skipped run starts late, so it can reach twice its length past its slot.
    lookback = divide_up(2 * max(minutes), _DAY) + 1
    distinct = list(dict.fromkeys(schedules))
    patterns, exact = _day_patterns(distinct, lookback + 2)
    position = {schedule: index for index, schedule in enumerate(distinct)}

    @cache
    def running(job: int, days: bytes, offset: int) -> Counts:
        starts = np.outer(np.frombuffer(days, np.bool_), _starts_in_a_day(schedules[job])).ravel()
        counts = _concurrent(starts, minutes[job], timed[job][1].concurrency)
        return counts[lookback * _DAY + offset :][:_DAY]

    found: dict[bytes, Counts] = {}
    for offsets in _zone_offsets(timed):
        for pattern in patterns:
            rows = [
                running(job, pattern[position[schedule]].tobytes(), offsets[job])
                for job, schedule in enumerate(schedules)
            ]
            found |= {moment.tobytes(): moment for moment in _after_each_start(np.stack(rows).T)}
    moments = np.stack(list(found.values()))
    if len(moments) > _MOST_MOMENTS:
        moments, exact = moments.max(axis=0, keepdims=True), False
    loads = [
        [Replicas(w, w.replicas * int(n)) for (w, _, _), n in zip(timed, runs, strict=True) if n]
        for runs in _undominated(moments)
    ]
    return loads, _notes(timed, exact)


@cache
def _starts_in_a_day(schedule: Schedule) -> NDArray[np.bool_]:
    hours, minutes = np.divmod(np.arange(_DAY), 60)
    return np.isin(hours, list(schedule.hours)) & np.isin(minutes, list(schedule.minutes))


@cache
def _calendar() -> tuple[Counts, Counts, Counts]:
    months = _DAYS.astype("datetime64[M]")
    # Day zero of the epoch was a Thursday.
    weekdays = (_DAYS.astype(np.int64) + 4) % 7
    return (_DAYS - months).astype(np.int64) + 1, months.astype(np.int64) % 12 + 1, weekdays


def _run_days(schedule: Schedule) -> NDArray[np.bool_]:
    days, months, weekdays = _calendar()
    by_date = np.isin(days, list(schedule.days))
    by_weekday = np.isin(weekdays, list(schedule.weekdays))
    matched = by_date | by_weekday if schedule.either_day else by_date & by_weekday
    return matched & np.isin(months, list(schedule.months))


def _day_patterns(schedules: list[Schedule], length: int) -> tuple[list[NDArray[np.bool_]], bool]:
    """Each distinct stretch of days, as the days on which each schedule fires; and if exact."""
    fires = np.stack([_run_days(schedule) for schedule in schedules])
    by_day = np.packbits(fires, axis=0).T.copy()
    firsts = {by_day[day : day + length].tobytes(): day for day in range(len(by_day) - length)}
    if len(firsts) * max(1, length // 8) > _MOST_DAY_PATTERNS:
        return [fires.any(axis=1, keepdims=True).repeat(length, axis=1)], False
    return [fires[:, day : day + length] for day in firsts.values()], True


def _concurrent(starts: NDArray[np.bool_], minutes: int, policy: str) -> Counts:
    begun = np.cumsum(starts, dtype=np.int64)

    def within(span: int) -> Counts:
        return begun - np.pad(begun[:-span], (span, 0))

    counts = within(minutes)
    if policy == "Forbid" and counts.max() > 1:
        counts = within(2 * minutes)
    return counts if policy == "Allow" else np.minimum(counts, 1)


def _after_each_start(by_minute: Counts) -> Counts:
    """A minute in which nothing starts holds no more than the one before it."""
    grew = np.concatenate([[True], (np.diff(by_minute, axis=0) > 0).any(axis=1)])
    peaks: Counts = by_minute[grew]
    return peaks


def _undominated(moments: Counts) -> list[Counts]:
    kept = moments[:0]
    for moment in moments[np.argsort(-moments.sum(axis=1), kind="stable")]:
        if not (kept >= moment).all(axis=1).any():
            kept = np.vstack([kept, moment])
    return list(kept)


def _zone_offsets(timed: Sequence[Timed]) -> list[list[int]]:
    """Each job's minutes ahead of UTC, for every state of daylight saving in a year."""
    zones = {batch.time_zone: workload for workload, batch, _ in timed}
    if len(zones) == 1:
        return [[0] * len(timed)]
    year = [datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(days=day) for day in range(365)]
    ahead = {}
    for name, workload in zones.items():
        try:
            zone = ZoneInfo(name) if name else UTC
        except (KeyError, ValueError, OSError):
            cause = f"spec.timeZone: {name!r} is not a known time zone"
            raise InputError(f"{workload.origin}: {workload}: {cause}") from None
        unknowns = (noon.astimezone(zone).utcoffset() or timedelta() for noon in year)
        ahead[name] = [unknown // timedelta(minutes=1) for unknown in unknowns]
    states = sorted(set(zip(*ahead.values(), strict=True)))
    column = {name: index for index, name in enumerate(ahead)}
    return [[state[column[batch.time_zone]] for _, batch, _ in timed] for state in states]


def _notes(timed: Sequence[Timed], exact: bool) -> list[Finding]:
    notes = []
    zones = {batch.time_zone for _, batch, _ in timed}
    if "" in zones and len(zones) > 1:
        notes.append(AssumedUtc().finding())
    if not exact:
        notes.append(SchedulesAssumedToCoincide().finding())
    return notes
