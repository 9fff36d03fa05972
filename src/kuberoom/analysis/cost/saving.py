"""The money that removing nodes saves. Lower requests alone save none."""

from collections.abc import Mapping, Sequence

from kuberoom.analysis.cost.report import Saving
from kuberoom.analysis.plan.remaining import Guarantees
from kuberoom.analysis.plan.removal import RemovalLimits, removable_nodes
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.prices import monthly
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding
from kuberoom.model.resources import Amounts
from kuberoom.scenarios.question import EACH_IN_TURN
from kuberoom.scenarios.settings import JobSettings

_KEPT_PASSING = ("rollout", "jobs", "node-loss")
# A report should not wait for a drain of every node of a very large cluster, as `plan` does.
_MOST_PODS_MOVED = 25_000


def saving_of(
    snapshot: Snapshot,
    release: Release | None,
    prices: Mapping[str, float | None],
    jobs: JobSettings,
    room: Amounts | None,
    progress: Progress,
) -> tuple[Saving, Sequence[Finding]]:
    """Once `release` is applied. `prices` are an hour's, and the nodes must be within `room`."""
    shared = {name for machine in snapshot.machines for name in machine.nodes}
    limits = RemovalLimits(
        {name for name in prices if prices[name]} - shared, room, _MOST_PODS_MOVED
    )
    guarantees = Guarantees(_KEPT_PASSING, jobs, EACH_IN_TURN)
    found = removable_nodes(snapshot, release, prices, guarantees, progress, limits)
    names = tuple(found.nodes[: found.spare])
    amount = monthly(sum(prices[name] or 0 for name in names))
    return Saving(names, amount, found.complete), found.findings
