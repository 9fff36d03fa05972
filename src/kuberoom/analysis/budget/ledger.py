"""The lines of a budget, and what they add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import UNSET, Struct
from msgspec.structs import replace

from kuberoom.analysis.budget.coverage import incomplete_lines
from kuberoom.analysis.budget.demand import Demand, Moment
from kuberoom.analysis.budget.history import History, Series
from kuberoom.analysis.budget.host import HostUse, host_use
from kuberoom.analysis.budget.pools import Pools, offered
from kuberoom.analysis.budget.report import Line, Sheet, Totals
from kuberoom.analysis.budget.settings import (
    AUTOSCALER,
    CRONJOBS,
    DERIVED,
    HOST,
    RESOURCES,
    STEADY,
    SURGE,
    BudgetSettings,
    Item,
)
from kuberoom.errors import InputError
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.name_patterns import value_for
from kuberoom.model.report import Basis, plural, some
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.peaks import without_ceiling
from kuberoom.scenarios.settings import JobSettings

SCENARIO_OF = {STEADY: "steady", SURGE: "rollout", AUTOSCALER: "autoscale", CRONJOBS: "jobs"}


class Measured(Struct, frozen=True):
    """What usage history adds to a snapshot.

    `hosts` is each node's use outside its pods, `resized` are workloads with their proposed
    requests, and `history` is what each workload used. A file of usage has no hosts to query.
    """

    hosts: Mapping[str, Resources] = {}
    resized: tuple[Workload, ...] = ()
    history: History | None = None
    hosts_were_queried: bool = False


class Ledger:
    """A cluster's budget, as it is and as proposed. A `pool` of None means the whole cluster."""

    def __init__(
        self,
        snapshot: Snapshot,
        measured: Measured,
        settings: BudgetSettings,
        jobs: JobSettings,
        current: Demand | None = None,
    ) -> None:
        self.snapshot, self.measured, self.settings, self.jobs = snapshot, measured, settings, jobs
        if current is None:
            pools = Pools(snapshot, settings.pool_label)
            current = Demand(list(filter(pools.in_view, snapshot.workloads)), pools, jobs)
        self.pools, workloads = current.pools, current.workloads
        self.derives = not snapshot.nodes or not all(n.hypothetical for n in snapshot.nodes)
        self.resized = {workload.key: workload for workload in measured.resized}
        proposed = [_capped(self.resized.get(w.key, w), settings) for w in workloads]
        self.changed = [
            (old, new) for old, new in zip(workloads, proposed, strict=True) if new is not old
        ]
        self.current = self.proposed = current
        if self.changed:
            self.proposed = Demand(proposed, self.pools, jobs, self.resized.keys())
        self.has_proposal = bool(self.changed) or any(item.proposed for item in settings.item)
        self._check_pools()

    def under(
        self, settings: BudgetSettings, resized: tuple[Workload, ...] | None = None
    ) -> "Ledger":
        """The same cluster and pools with another proposal. It shares today's demand."""
        measured = self.measured if resized is None else replace(self.measured, resized=resized)
        return Ledger(self.snapshot, measured, settings, self.jobs, self.current)

    def _check_pools(self) -> None:
        for item in self.settings.item if self.pools.nodes else ():
            if item.pool is not None and item.pool not in self.pools.members:
                raise InputError(
                    f"the budget line {item.name!r} is for the pool {item.pool!r}, which has no "
                    f"schedulable node; the pools are {some(self.pools.members, 10)}"
                )

    @cached_property
    def derived(self) -> list[str]:
        """The derived lines that no declared line stands in for everywhere."""
        replaced = {item.replaced for item in self.settings.item if self._is_general(item)}
        return [name for name in DERIVED if self.derives and name not in replaced]

    @cached_property
    def cluster(self) -> Sheet:
        return self.sheet(None)

    @cached_property
    def by_pool(self) -> dict[str, Sheet]:
        if len(self.pools.members) == 1:
            return {name: replace(self.cluster, name=name) for name in self.pools.members}
        return {name: self.sheet(name) for name in self.pools.members}

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The cluster's, which has no name, and each pool's where there are several."""
        return [self.cluster, *(self.by_pool.values() if len(self.pools.members) > 1 else ())]

    @cached_property
    def used(self) -> dict[WorkloadKey, Series]:
        """Of a workload that also runs on nodes out of view, only the share of its pods counts."""
        history, used = self.measured.history, {}
        for workload in self.current.workloads:
            if history and (series := history.workloads.get(workload.key)):
                seen = [pod.node in self.pools.of_node for pod in workload.pods if pod.node]
                used[workload.key] = series.part(sum(seen), len(seen))
        return used

    @property
    def unknown_scenarios(self) -> set[str]:
        return {SCENARIO_OF[line] for line in self._incomplete}

    def group_of(self, item: Item) -> str:
        """A line that stands in for a derived one takes its group too, unless it names one."""
        if item.group is None and item.replaced and self.derives:
            return self.settings.group_of(item.replaced)
        return item.group or ""

    def nodes(self, pool: str | None) -> Sequence[Node]:
        return self.pools.nodes if pool is None else self.pools.members[pool]

    def host(self, pool: str | None) -> HostUse:
        nodes = (n for n in self.nodes(pool) if self._keeps(HOST, self.pools.of_node[n.name]))
        return host_use(list(nodes), self.measured.hosts)

    def sheet(self, pool: str | None) -> Sheet:
        nodes, lines = self.nodes(pool), tuple(self._lines(pool))
        known = "nodes" not in self.snapshot.coverage.refused
        supply = self.pools.supply(nodes).amounts() if known else unknown_amounts()
        total, before = add_up(lines), add_up(lines, proposed=False)
        requests = add_up(self._requested(x, pool) for x in lines if x.counts == "requests")
        return Sheet(
            name=pool or "",
            nodes=len(nodes),
            allocatable=supply,
            lines=lines,
            total=total,
            residual=left(supply, total),
            scheduler_residual=left(offered(nodes).amounts() if known else supply, requests),
            current_total=before if self.has_proposal else UNSET,
            current_residual=left(supply, before) if self.has_proposal else UNSET,
            complete=known and all(line.complete for line in lines) and not self._lacks_share(pool),
        )

    def _requested(self, line: Line, pool: str | None) -> Line:
        if not (line.derived and line.name == AUTOSCALER):
            return line
        kept = [p for p in ([pool] if pool else self.pools.members) if self._keeps(AUTOSCALER, p)]
        unseen = Resources.total(map(self.proposed.above_requests, kept))
        return replace(line, proposed=(known(line.proposed) - unseen).amounts())

    def _is_general(self, item: Item) -> bool:
        return item.pool is None or len(self.pools.members) == 1

    def _lacks_share(self, pool: str | None) -> bool:
        """A stand-in for the whole cluster's line leaves each pool's part of it unknown."""
        stand_ins = (i for i in self.settings.item if i.replaced and i.pool is None)
        return (
            self.derives
            and pool is not None
            and any(item.amounts(proposed=True).positive() for item in stand_ins)
        )

    def _keeps(self, name: str, pool: str) -> bool:
        return not any(i.replaced == name and i.pool == pool for i in self.settings.item)

    def _lines(self, pool: str | None) -> Iterator[Line]:
        """A declared line without a pool cannot be divided, so it is only the cluster's."""
        whole = pool is None or len(self.pools.members) == 1
        items = [item for item in self.settings.item if whole or item.pool == pool]
        for name in DERIVED if self.derives else ():
            kept = [p for p in ([pool] if pool else self.pools.members) if self._keeps(name, p)]
            if name in self.derived and (kept or not self.pools.members):
                yield self._host_line(pool) if name == HOST else self._line(name, pool, kept)
            yield from (_declared(i, self.group_of(i)) for i in items if i.replaced == name)
        others = (item for item in items if not (item.replaced and self.derives))
        yield from (_declared(item, self.group_of(item)) for item in others)

    def _line(self, name: str, pool: str | None, kept: list[str]) -> Line:
        endless = name == AUTOSCALER and without_ceiling(self.proposed.workloads)
        complete = not endless and name not in self._incomplete

        def amounts(demand: Demand) -> Amounts:
            parts = kept if pool is None and len(kept) < len(self.pools.members) else [pool]
            total = Resources.total(demand.amounts(name, part) for part in parts)
            return _as_far_as_known(total.amounts(), complete)

        worst = self.proposed.worst(name, pool)
        return Line(
            name,
            amounts(self.current),
            amounts(self.proposed),
            self.settings.group_of(name),
            "requests",
            self._basis(name, worst),
            derived=True,
            complete=complete,
            detail=_detail(name, worst, pool) if worst or complete else "not known",
        )

    def _basis(self, name: str, worst: list[Moment]) -> Basis:
        guessed = any(charge.workload.from_pods for moment in worst for charge in moment.charges)
        overlap = any(f.code == "assumed-overlap" for f in self.proposed.overlap.findings)
        assumed = {SURGE: guessed, CRONJOBS: overlap}
        return "assumed" if assumed.get(name) else "declared"

    @cached_property
    def _incomplete(self) -> set[str]:
        return incomplete_lines(self.snapshot)

    def _host_line(self, pool: str | None) -> Line:
        host = self.host(pool)
        complete = not host.unmeasured and "nodes" not in self.snapshot.coverage.refused
        amounts = host.amounts if self.nodes(pool) else Resources().amounts()
        amounts = _as_far_as_known(amounts, complete)
        detail = "use outside pods, beyond what the kubelet reserves"
        if host.unmeasured:
            detail = f"not measured on {plural(len(host.unmeasured), 'node')}"
        return Line(
            HOST,
            amounts,
            amounts,
            self.settings.group_of(HOST),
            "use",
            "measured",
            derived=True,
            complete=complete,
            detail=detail,
        )


def _as_far_as_known(amounts: Amounts, complete: bool) -> Amounts:
    return amounts if complete else {name: amount or None for name, amount in amounts.items()}


def _capped(workload: Workload, settings: BudgetSettings) -> Workload:
    scaler = workload.autoscaler
    if scaler is None:
        return workload
    most = value_for(settings.ceilings, workload.key)
    if most is None or most == scaler.maximum:
        return workload
    if most < scaler.minimum:
        raise InputError(
            f"budget.ceilings: {most} for {workload} is below its minimum of {scaler.minimum}"
        )
    replicas = min(workload.replicas, most)
    return replace(workload, autoscaler=replace(scaler, maximum=most), replicas=replicas)


def _declared(item: Item, group: str) -> Line:
    notes = [
        f"stands in for {item.replaced}" if item.replaced else "",
        f"in pool {item.pool}" if item.pool else "",
        f"as {plural(item.pods, 'pod')}" if item.pods else "",
    ]
    return Line(
        item.name,
        item.amounts(proposed=False).amounts(),
        item.amounts(proposed=True).amounts(),
        group,
        item.counted_as,
        "declared",
        derived=False,
        complete=True,
        detail=", ".join(filter(None, notes)) or "from the settings",
    )


def _detail(name: str, worst: list[Moment], pool: str | None) -> str:
    if not worst:
        return "none"
    if name == SURGE:
        return " and ".join(dict.fromkeys(moment.release for moment in worst))
    pods: Counter[WorkloadKey] = Counter()
    for charge in worst[0].charges:
        if pool is None or charge.pool == pool:
            pods[charge.workload.key] += charge.pods
    owners = plural(len(pods), "workload") if len(pods) > 2 else some(key.name for key in pods)
    return f"{plural(pods.total(), 'more pod' if name == AUTOSCALER else 'pod')} of {owners}"


def known(amounts: Amounts) -> Resources:
    return Resources({name: amount for name, amount in amounts.items() if amount is not None})


def add_up(lines: Iterable[Line], *, proposed: bool = True) -> Totals:
    """Of a group, the serialized total takes each resource at its own worst line."""
    alone: list[Resources] = []
    groups: dict[str, list[Resources]] = defaultdict(list)
    for line in lines:
        amounts = known(line.proposed if proposed else line.current)
        (groups[line.group] if line.group else alone).append(amounts)
    concurrent = Resources.total([*alone, *map(Resources.total, groups.values())])
    serialized = Resources.total([*alone, *map(Resources.peak, groups.values())])
    return Totals(concurrent.amounts(), serialized.amounts())


def left(supply: Amounts, total: Totals) -> Totals:
    def minus(spent: Amounts) -> Amounts:
        return {
            name: None if (have := supply[name]) is None else have - (spent[name] or 0)
            for name in RESOURCES
        }

    return Totals(minus(total.concurrent), minus(total.serialized))


def lack(residual: Amounts) -> Resources:
    """How far each resource is below zero."""
    return (known(residual) * -1).positive()
