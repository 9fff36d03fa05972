"""The smallest changes that make a scenario pass, each checked by running it again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from kuberoom.findings.pools import group_name, limits_text
from kuberoom.findings.rollout import NO_SURGE
from kuberoom.findings.volumes import RECREATE
from kuberoom.kube.rules.volumes import holds_claims_while_rolling
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Node, NodeGroup, Release, Snapshot
from kuberoom.model.policies import Policies
from kuberoom.model.report import Record, plural, some
from kuberoom.model.workload import Autoscaler, Strategy, Workload, WorkloadKey
from kuberoom.quantity import divide_up
from kuberoom.scenarios.ceilings import Ceilings, CeilingSearch, Competition
from kuberoom.scenarios.node_remedies import (
    models,
    raised_limits,
    with_copies,
    with_higher_ceilings,
)
from kuberoom.scenarios.outcome import Outcome
from kuberoom.simulator.node_autoscaler import MOST_NEW_NODES

_MOST_TUNED_SINGLY = 6

Change = Callable[[Workload], Workload]
Place = TypeVar("Place", Node, NodeGroup)


class Remedy(Record, frozen=True):
    """`changes` maps each workload to its new value, and a node to copy or a pool to more nodes."""

    kind: Literal[
        "recreate",
        "no-surge",
        "lower-ceilings",
        "add-nodes",
        "raise-ceiling",
        "loosen-budgets",
        "honor-taints",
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

    def with_policies(self, change: Callable[[Policies], Policies]) -> "Inputs":
        snapshot, release = self
        return Inputs(
            replace(snapshot, policies=change(snapshot.policies)),
            release and replace(release, policies=change(release.policies)),
        )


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
            searches += [lambda: self._raise_ceilings(outcome), lambda: self._add_nodes(outcome)]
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
        scalers = {w.key: w.autoscaler for w in workloads if w.autoscaler}
        competition = Competition(self._inputs.snapshot, [w for w in workloads if w.autoscaler])

        def trial(ceilings: Ceilings) -> set[WorkloadKey] | None:
            changes = {key: _capped(scalers[key], most) for key, most in ceilings.items()}
            return competition.in_outcome(self._rerun(self._inputs.changed(changes)))

        if not (lowered := CeilingSearch(workloads, trial, self._attempts).lowered()):
            return None
        parts = (f"{key.name} from {scalers[key].maximum} to {n}" for key, n in lowered.items())
        description = f"Lower the autoscaler ceiling of {some(parts, 6)}."
        return Remedy("lower-ceilings", description, {str(k): most for k, most in lowered.items()})

    def _add_nodes(self, outcome: Outcome) -> Remedy | None:
        """Copies of the largest node, or where those do not help of the largest in each zone."""
        snapshot, release = self._inputs
        usable = models(snapshot, outcome.blocked)

        def passes(counts: Mapping[Node, int]) -> bool:
            return self._passes(Inputs(with_copies(snapshot, counts), release))

        for nodes in [usable[:1], usable][: len(usable)]:
            self._left = self._attempts
            if counts := self._fewest(nodes, _first_guess(outcome, nodes[0]), passes):
                parts = (
                    f"{plural(count, 'node')} like {node.name} "
                    f"({node.allocatable.only('cpu', 'memory')})"
                    + f" in {zone_name(node)}"
                    * (len(nodes) > 1 and bool(zone_name(node)))
                    for node, count in counts.items()
                )
                changes = {node.name: count for node, count in counts.items()}
                return Remedy("add-nodes", f"Add {some(parts, 6)}.", changes)
        return None

    def _raise_ceilings(self, outcome: Outcome) -> Remedy | None:
        snapshot, release = self._inputs
        groups = [group for group in outcome.at_ceiling if group.templates]

        def passes(nodes: Mapping[NodeGroup, int]) -> bool:
            return self._passes(Inputs(with_higher_ceilings(snapshot, nodes), release))

        guess = _first_guess(outcome, groups[0].templates[0]) if groups else 0
        if not (groups and (more := self._fewest(groups, guess, passes))):
            return None
        limits = {group: raised_limits(snapshot, group, nodes) for group, nodes in more.items()}
        parts = (
            f"{group_name(group)} from {limits_text(group.limits)} to {limits_text(new)}"
            for group, new in limits.items()
        )
        changes = {group_name(group): nodes for group, nodes in more.items()}
        return Remedy("raise-ceiling", f"Raise the ceiling of {some(parts, 6)}.", changes)

    def _fewest(
        self, places: Sequence[Place], count: int, passes: Callable[[Mapping[Place, int]], bool]
    ) -> dict[Place, int]:
        """All get the same number of nodes, doubled until it passes; then each gives back."""
        failing, best = 0, dict[Place, int]()

        def passes_with(place: Place, nodes: int) -> bool:
            return passes(best | {place: nodes})

        for _ in range(6):
            if count * len(places) > MOST_NEW_NODES:
                break
            if passes(dict.fromkeys(places, count)):
                count = self._edge(count, failing, lambda n: passes(dict.fromkeys(places, n)))
                best.update(dict.fromkeys(places, count))
                for place in reversed(places) if len(places) > 1 else ():
                    best[place] = self._edge(count, -1, partial(passes_with, place))
                return {place: count for place, count in best.items() if count}
            failing, count = count, count * 2
        return {}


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
