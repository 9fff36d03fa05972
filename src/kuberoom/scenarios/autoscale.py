"""Is there room with every autoscaler at its ceiling?"""

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.placement import NoCeiling
from kuberoom.scenarios.more_pods import add_pods, groups_of
from kuberoom.scenarios.outcome import Outcome, unknown
from kuberoom.scenarios.peaks import autoscale_load, without_ceiling
from kuberoom.scenarios.question import Question


def outcome(question: Question) -> Outcome:
    setup = question.simulation.setup
    workloads = [member.workload for member in setup.members]
    load = autoscale_load(workloads)
    summary = summaries.scaled_out(sum(group.pods for group in load))
    found = add_pods(question.simulation, groups_of(setup, load), summary)
    if found.verdict == "pass" and (endless := without_ceiling(workloads)):
        return unknown(*map(NoCeiling, endless))
    return replace(found, added=load)
