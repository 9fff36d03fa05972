"""How often the planned nodes would have been short, had they been full."""

from collections.abc import Sequence

from kuberoom.analysis.plan.report import NodeRisk, PlanReport
from kuberoom.analysis.rightsize.backtest import ShortHistoryError, backtest
from kuberoom.analysis.rightsize.policies import chosen_policy
from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.analysis.rightsize.statistics import Trace
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload


def node_risk(
    report: PlanReport,
    traces: Sequence[Trace],
    workloads: Sequence[Workload],
    sizing: RightsizeSettings,
) -> NodeRisk | None:
    """None where the samples of the planned workloads are too few for a backtest."""
    nodes: list[Node] = []
    for pool in report.pools:
        size = Resources({name: n for name, n in pool.allocatable.items() if n})
        nodes += [Node(pool.name, size)] * pool.count
    names = {key.name for w in workloads for key in (w.key, w.alias) if key}
    planned = [trace for trace in traces if trace.key.name in names]
    cluster = Snapshot(nodes=tuple(nodes), workloads=tuple(workloads))
    try:
        result = backtest(planned, sizing, cluster, chosen_policy(sizing)) if nodes else None
    except ShortHistoryError:
        return None
    if not (result and result.node):
        return None
    (score,) = result.policies
    return NodeRisk(
        score.policy, result.node, score.node_cpu_time_over, score.node_memory_time_over
    )
