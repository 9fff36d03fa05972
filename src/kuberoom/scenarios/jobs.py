"""Is there room for the worst overlap of Jobs and CronJobs?"""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.placement import Undecided
from kuberoom.scenarios.more_pods import add_pods, groups_of
from kuberoom.scenarios.outcome import Outcome, unknown
from kuberoom.scenarios.overlap import job_overlap
from kuberoom.scenarios.peaks import Load, total_requests
from kuberoom.scenarios.question import Question
from kuberoom.simulator.driver import Simulation

_MOST_MOMENTS = 40


def outcome(question: Question) -> Outcome:
    simulation = question.simulation
    overlap = job_overlap((member.workload for member in simulation.setup.members), question.jobs)
    found = _worst_moment(simulation, overlap.moments)
    heaviest = next(_heaviest_first(overlap.moments))
    return replace(found, findings=[*found.findings, *overlap.findings], added=heaviest)


def _worst_moment(simulation: Simulation, moments: list[Load]) -> Outcome:
    summary = summaries.jobs_at_once(max(sum(pods for _, pods in load) for load in moments))

    def attempt(load: Load, on: Simulation = simulation) -> Outcome:
        return add_pods(on, groups_of(on.setup, load), summary)

    if len(moments) == 1:
        return attempt(moments[0])
    most = {group.workload: group for group in sorted(chain(*moments), key=lambda g: g.pods)}
    # If all jobs fit at once there is no need to try each moment, nor to prove that they do not.
    all_at_once = attempt(list(most.values()), Simulation(simulation.setup, prove=False))
    if all_at_once.verdict == "pass" and not all_at_once.findings:
        return all_at_once
    outcomes = []
    for moment in list(_heaviest_first(moments))[:_MOST_MOMENTS]:
        outcomes.append(attempt(moment))
        if outcomes[-1].verdict == "fail":
            return outcomes[-1]
    is_whole = len(moments) <= _MOST_MOMENTS or all_at_once.verdict == "pass"
    fallback = outcomes[0] if is_whole else unknown(Undecided("too-many-pods"))
    return next((found for found in outcomes if found.verdict != "pass"), fallback)


def _heaviest_first(moments: list[Load]) -> Iterator[Load]:
    totals = [total_requests(moment) for moment in moments]
    peak = {name: max(total.amount(name) for total in totals) for name in set().union(*totals)}

    def weight(index: int) -> float:
        return max((n / peak[name] for name, n in totals[index].positive().items()), default=0)

    return (moments[index] for index in sorted(range(len(moments)), key=weight, reverse=True))
