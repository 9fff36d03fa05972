"""The smallest changes that make a scenario pass, each checked by running it again."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from kuberoom.findings.rollout import NO_SURGE
from kuberoom.findings.volumes import RECREATE
from kuberoom.kube.rules.selectors import is_eligible
from kuberoom.kube.rules.volumes import holds_claims_while_rolling
from kuberoom.model.cluster import HOSTNAME, Node, Release, Snapshot
from kuberoom.model.report import Record, plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Autoscaler, Strategy, Workload, WorkloadKey
from kuberoom.quantity import divide_up
from kuberoom.scenarios.outcome import Outcome

_MOST_NEW_NODES = 20_000
_MOST_TUNED_SINGLY = 6

Change = Callable[[Workload], Workload]


class Remedy(Record, frozen=True):
    """`changes` maps each workload, or the node to copy, to its new value or count."""

    kind: Literal[
        "recreate", "no-surge", "lower-ceilings", "add-nodes", "loosen-budgets", "honor-taints"
    ]
    description: str
    changes: dict[str, int]


class Inputs(NamedTuple):
    snapshot: Snapshot
    release: Release | None

    def changed(self, changes: Mapping[WorkloadKey, Change]) -> "Inputs":
        def apply(workloads: tuple[Workload, ...]) -> tuple[Workload, ...]:
            return tuple(changes[w.key](w) if w.key in changes else w for w in workloads)

        snapshot = replace(self.snapshot, workloads=apply(self.snapshot.workloads))
        release = self.release
        return Inputs(snapshot, release and replace(release, workloads=apply(release.workloads)))


class RemedySearch:
    """`attempts` bounds the runs of each search, which then settles for the best that passed."""

    def __init__(self, inputs: Inputs, rerun: Callable[[Inputs], Outcome], attempts: int) -> None:
        self._inputs, self._rerun, self._attempts = inputs, rerun, attempts
        self._left = attempts

    def remedies(
        self, scenario: str, outcome: Outcome, workloads: list[Workload]
    ) -> Iterator[Remedy]:
        searches: list[Callable[[], Remedy | None]] = []
        if scenario == "rollout":
            searches.append(lambda: self._recreate(outcome))
            searches.append(lambda: self._no_surge(list(outcome.blocked)))
        if scenario == "autoscale":
            searches.append(lambda: self._lower_ceilings(workloads))
        if not outcome.blocks and not any(
            f.code in {"quota-exceeded", "pod-refused", "multi-attach"} for f in outcome.findings
        ):
            searches.append(lambda: self._add_nodes(outcome))
        for search in searches:
            self._left = self._attempts
            if remedy := search():
                yield remedy

    def _run(self, inputs: Inputs) -> Outcome:
        self._left -= 1
        return self._rerun(inputs)

    def _passes(self, inputs: Inputs) -> bool:
        return self._left > 0 and self._run(inputs).verdict == "pass"

    def _edge(self, passing: int, failing: int, passes: Callable[[int], bool]) -> int:
        """The passing value nearest to the failing one."""
        while abs(passing - failing) > 1 and self._left > 0:
            middle = (passing + failing) // 2
            passing, failing = (middle, failing) if passes(middle) else (passing, middle)
        return passing

    def _recreate(self, outcome: Outcome) -> Remedy | None:
        """For Deployments whose new pods cannot start while an old one holds their claim."""
        blocked = (w for w in outcome.blocked if w.claims and holds_claims_while_rolling(w))
        keys = list(dict.fromkeys(workload.key for workload in blocked))
        if not (keys and self._passes(self._inputs.changed(dict.fromkeys(keys, _recreating)))):
            return None
        description = f"Set {RECREATE} on {some(map(str, keys), 6)}."
        return Remedy("recreate", description, {str(key): 0 for key in keys})

    def _no_surge(self, blocked: list[Workload]) -> Remedy | None:
        def without_surge(keys: list[WorkloadKey]) -> Inputs:
            return self._inputs.changed(dict.fromkeys(keys, _without_surge))

        keys: list[WorkloadKey] = []
        while True:
            surging = (w.key for w in blocked if w.strategy.max_surge not in {0, "0%"})
            more = [key for key in dict.fromkeys(surging) if key not in keys]
            if not more or self._left <= 0:
                return None
            keys += more
            outcome = self._run(without_surge(keys))
            if outcome.verdict == "pass":
                break
            blocked = list(outcome.blocked)
        for key in list(keys) if 1 < len(keys) <= _MOST_TUNED_SINGLY else ():
            fewer = [other for other in keys if other != key]
            keys = fewer if fewer and self._passes(without_surge(fewer)) else keys
        description = f"Set {NO_SURGE} on {some(map(str, keys), 6)}."
        return Remedy("no-surge", description, {str(key): 0 for key in keys})

    def _lower_ceilings(self, workloads: list[Workload]) -> Remedy | None:
        """All give up the same share of their headroom; then each takes back what it can."""
        scalers = {w.key: (w, w.autoscaler) for w in workloads if w.autoscaler}
        spans = {
            key: (max(workload.replicas, scaler.minimum, 1), scaler.maximum)
            for key, (workload, scaler) in scalers.items()
            if scaler.maximum is not None and scaler.maximum > workload.replicas
        }
        steps = max((high - low for low, high in spans.values()), default=0)

        def at(step: int) -> dict[WorkloadKey, int]:
            return {key: low + (high - low) * step // steps for key, (low, high) in spans.items()}

        def passes(ceilings: dict[WorkloadKey, int]) -> bool:
            changes = {key: _capped(scalers[key][1], most) for key, most in ceilings.items()}
            return self._passes(self._inputs.changed(changes))

        def passes_with(key: WorkloadKey, most: int) -> bool:
            return passes(best | {key: most})

        if not steps or not passes(at(0)):
            return None
        best = at(self._edge(0, steps, lambda step: passes(at(step))))
        for key in list(spans) if 1 < len(spans) <= _MOST_TUNED_SINGLY else ():
            best[key] = self._edge(best[key], spans[key][1] + 1, partial(passes_with, key))
        lowered = {key: most for key, most in best.items() if most < spans[key][1]}
        parts = (f"{key.name} from {spans[key][1]} to {most}" for key, most in lowered.items())
        description = f"Lower the autoscaler ceiling of {some(parts, 6)}."
        return Remedy("lower-ceilings", description, {str(k): most for k, most in lowered.items()})

    def _add_nodes(self, outcome: Outcome) -> Remedy | None:
        snapshot = self._inputs.snapshot
        shared = {name for machine in snapshot.machines for name in machine.nodes}
        usable = [
            node
            for node in snapshot.nodes
            if node.name not in shared and node.schedulable
            if all(is_eligible(w.pod.constraints, node) for w in outcome.blocked[:1])
        ]
        if not usable:
            return None
        model = max(usable, key=lambda node: (node.allocatable.cpu, node.allocatable.memory))

        def passes(count: int) -> bool:
            return self._passes(_with_copies(self._inputs, model, count))

        failing, count = 0, _first_guess(outcome, model)
        for _ in range(6):
            if count > _MOST_NEW_NODES:
                break
            if passes(count):
                count = self._edge(count, failing, passes)
                size = model.allocatable.only("cpu", "memory")
                description = f"Add {plural(count, 'node')} like {model.name} ({size})."
                return Remedy("add-nodes", description, {model.name: count})
            failing, count = count, count * 2
        return None


def _recreating(workload: Workload) -> Workload:
    return replace(workload, strategy=Strategy("Recreate"))


def _without_surge(workload: Workload) -> Workload:
    return replace(workload, strategy=Strategy("RollingUpdate", 0, 1))


def _capped(autoscaler: Autoscaler, most: int) -> Change:
    return lambda workload: replace(workload, autoscaler=replace(autoscaler, maximum=most))


def _first_guess(outcome: Outcome, model: Node) -> int:
    needs = (
        divide_up(short.short, size)
        for short in outcome.shortfalls
        if (size := model.allocatable.amount(short.resource))
    )
    return max([1, *needs])


def _with_copies(inputs: Inputs, model: Node, count: int) -> Inputs:
    """New nodes are empty, except for the daemons that the scenario does not place itself."""
    snapshot, release = inputs
    placed = {w.key for w in (release or snapshot).workloads if not w.from_pods}
    daemons = Resources.total(
        pod.requests
        for workload in snapshot.workloads
        if workload.behaviour == "daemonset" and workload.key not in placed
        for pod in workload.pods
        if pod.node == model.name
    )
    names = (f"{model.name}+{number}" for number in range(1, count + 1))
    copies = (
        replace(model, name=name, labels={**model.labels, HOSTNAME: name}, other_requests=daemons)
        for name in names
    )
    return Inputs(replace(snapshot, nodes=(*snapshot.nodes, *copies)), release)
