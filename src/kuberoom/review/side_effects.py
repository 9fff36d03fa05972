"""What a wave does to the rest of the cluster, and what placing its own pods does not show."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from msgspec.structs import replace

from kuberoom.findings.waves import PodsElsewhere, RestartByHand
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding, worst_verdict
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.review.inputs import ReviewInputs
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.outcome import Outcome, unknown

EVENTS = tuple(name for name in WITH_TOTALS if name != "steady")


class WholeCluster:
    """Judges the workloads of every namespace, since a wave takes room from all of them.

    `all_run` is set where every pod is already known to have a node today.
    """

    def __init__(self, inputs: ReviewInputs, progress: Progress, *, all_run: bool) -> None:
        self._snapshot, self._all_run = inputs.snapshot, all_run
        self._judge = partial(judge, jobs=inputs.ledger.jobs, progress=progress)

    @cached_property
    def _stranded(self) -> set[WorkloadKey]:
        """Those with no node today would fail every scenario, and so hide what a wave does."""
        if self._all_run:
            return set()
        steady = self._judge(self._snapshot, None, ["steady"])
        return {workload.key for workload in steady.outcomes["steady"].blocked}

    def outcomes(self, snapshot: Snapshot, scenarios: Sequence[str]) -> dict[str, Outcome]:
        others = tuple(w for w in snapshot.workloads if w.key not in self._stranded)
        snapshot = replace(snapshot, workloads=others)
        return self._judge(snapshot, None, scenarios).outcomes

    def harm(self, before: Snapshot, after: dict[str, Outcome]) -> Outcome:
        """The worst of `after` that stood better `before`, or else a pass."""
        troubled = [name for name, outcome in after.items() if outcome.verdict != "pass"]
        earlier = self.outcomes(before, troubled) if troubled else {}
        for name in sorted(troubled, key=lambda name: after[name].verdict != "fail"):
            was, now = earlier[name], after[name]
            newly_stuck = _stuck(now) - _stuck(was)
            if newly_stuck or worst_verdict([was.verdict, now.verdict]) != was.verdict:
                judged = "fails" if now.verdict == "fail" else "is in doubt"
                return replace(now, summary=f"{name} {judged}, {now.summary}")
        return Outcome("pass", "events that fitted before still do")


def _stuck(outcome: Outcome) -> set[str]:
    return {finding.subject for finding in outcome.findings if finding.code == "rollout-stuck"}


def unselected(inputs: ReviewInputs, workloads: Sequence[Workload]) -> Outcome | None:
    """A patch reaches all of a workload's pods, also those on nodes that `-l` left out."""
    names = [str(w) for w in workloads if any(map(inputs.is_elsewhere, w.pods))]
    if not names:
        return None
    return unknown(PodsElsewhere(tuple(names)))


def manual_restarts(workloads: Sequence[Workload]) -> Iterator[Finding]:
    for workload in workloads:
        strategy = workload.strategy
        stays = strategy.partition or strategy.type == "OnDelete"
        if workload.resident and workload.pods and stays:
            yield RestartByHand(workload.key, bool(strategy.partition)).finding()
