"""Do the resident workloads run at their replicas?"""

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.placement import FitsOnlyOnceRestarted, Undecided
from kuberoom.scenarios.future_pods import future_pod_facts
from kuberoom.scenarios.more_pods import add_pods
from kuberoom.scenarios.outcome import Outcome, unknown
from kuberoom.scenarios.question import Question
from kuberoom.scenarios.volumes import overcommitted_storage
from kuberoom.scenarios.waiting import despite, steady_waits
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.proof.refute import refute, still_running, without
from kuberoom.simulator.proof.relaxation import Problem


def outcome(question: Question) -> Outcome:
    setup = question.simulation.setup
    found = despite(_placed(question.simulation), list(steady_waits(setup)))
    return found.with_findings(fact.finding() for fact in future_pod_facts(setup))


def _placed(simulation: Simulation) -> Outcome:
    summary = "" if simulation.setup.missing else summaries.NOTHING_WAITS
    found = add_pods(simulation, [], summary, is_steady=True)
    if found.verdict == "fail" and found.blocked and found.cause and _may_move(simulation):
        cause = Undecided("order-dependent", found.blocked[0], FitsOnlyOnceRestarted(found.cause))
        return replace(unknown(cause), blocked=found.blocked, shortfalls=found.shortfalls)
    notes = (note.finding() for note in overcommitted_storage(simulation.setup))
    return replace(found, findings=[*found.findings, *notes]) if found.verdict == "pass" else found


def _may_move(simulation: Simulation) -> bool:
    """A change that we do not see, such as a new image, also moves a release's running pods.

    Says whether everything might fit once they have moved.
    """
    setup = simulation.setup
    staying = {m for m in setup.judged if m.running and m.upgraded and not m.changed}
    if not (setup.is_release and staying):
        return False
    moved = [one for member in setup.judged if member in staying for one in member.running]
    outgoing = [*simulation.outgoing, *still_running(setup.state, moved)]
    groups = [g for m in setup.judged for g in (m.upgraded if m in staying else m.missing)]
    problem = Problem(without(setup.cleared, moved), groups, outgoing=outgoing)
    return not (simulation.prove and refute(problem).obstacles)
