"""Can every node of each pool be replaced, at the pool's surge?"""

from functools import partial

import numpy as np
from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.disruptions import Target
from kuberoom.findings.drains import DrainStalls, UpgradeStops
from kuberoom.kube.rules.upgrades import UpgradePace, upgrade_pace
from kuberoom.kube.rules.zones import zone_name
from kuberoom.scenarios import drain
from kuberoom.scenarios.outcome import Outcome, PoolUpgrade
from kuberoom.scenarios.question import Question
from kuberoom.scenarios.settings import PoolSettings
from kuberoom.scenarios.targets import Trial, combined, problem_after, try_each
from kuberoom.simulator.drain import UpgradePool, forced
from kuberoom.simulator.driver import Result
from kuberoom.simulator.order import Order
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.run import Run
from kuberoom.simulator.state.disruption import Budgets


def outcome(question: Question) -> Outcome:
    simulation = question.simulation
    table, budgets = simulation.steady(0).table, Budgets(simulation.setup)
    stated = {pool.name: pool for pool in question.disruptions.pools}
    results, pools = [], {}
    for name, mask in table.pools().items():
        members = sorted(np.flatnonzero(mask).tolist(), key=lambda n: zone_name(table.nodes[n]))
        nodes, settings = [table.nodes[n] for n in members], stated.get(name, PoolSettings(name))
        pace = upgrade_pace(name, nodes, settings.max_surge, settings.max_unavailable)
        target = Target("pool", name, tuple(node.name for node in nodes))
        event = UpgradePool(members, pace, budgets)
        describe = partial(_described, target, pace)
        trial = Trial(target, [event], partial(_problems, event), describe, drain.blocks_of)
        results += try_each(simulation, [trial], in_steps=True)
        pools[name] = _record(pace, settings, results[-1][1])
    extra = max(pool.extra_nodes for pool in pools.values())
    found = combined(results, summaries.pools_upgraded(len(pools), extra), summaries.UPGRADING)
    each_node = [[node] for node in range(len(table.nodes))]
    costs = drain.side_effects(simulation.steady(0), budgets, each_node)
    return replace(found, findings=[*found.findings, *costs], pools=pools)


def _problems(event: UpgradePool, failed: Run) -> list[Problem]:
    """The same order again, up to the drain that failed."""
    before = Run(failed.start, Order(failed.order.number))
    before.apply([event._replace(until=failed.nodes)])
    return [problem_after(before.state, forced(before.state, failed.nodes))]


def _described(pool: Target, pace: UpgradePace, result: Result) -> Outcome:
    assert result.run
    names = tuple(result.run.state.table.nodes[node].name for node in result.run.nodes)
    found = drain.described(Target("nodes", "", names), result)
    if found.verdict != "fail" or not found.cause:
        return found
    cause = UpgradeStops(pool, names, pace.surge, pace.unavailable, found.cause)
    first = found.blocks[0].nodes[0] if found.blocks else names[0]
    further = (block.finding() for block in found.blocks[1:])
    return replace(found.because(cause), findings=[cause.finding(), *further], worst_node=first)


def _record(pace: UpgradePace, settings: PoolSettings, found: Outcome) -> PoolUpgrade:
    inner = found.cause.cause if isinstance(found.cause, UpgradeStops) else None
    budget = inner.budget if isinstance(inner, DrainStalls) else None
    if inner and found.blocks:
        budget = found.blocks[0].budgets[0]
    is_stated = settings.max_surge is not None or settings.max_unavailable is not None
    return PoolUpgrade(
        found.verdict,
        pace.platform or None,
        "declared" if is_stated else "assumed",
        pace.surge,
        pace.unavailable,
        found.worst_node,
        str(budget) if budget else None,
    )
