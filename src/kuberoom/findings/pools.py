"""Node pools that grow: by how much, up to which ceiling, and what is not known of them."""

from collections.abc import Mapping, Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import Cause, Obstacle
from kuberoom.model.cluster import NODE_COUNT, NodeGroup
from kuberoom.model.report import plural, sentence, some
from kuberoom.model.resources import Resources
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload
from kuberoom.quantity import format_quantity, resource_label

_SIZES = 'sizes = ["cpu=4,memory=16Gi"]'
# By what is lacking: what is so, the setting to give, and another way to find out.
_UNKNOWN = {
    "size": ("can grow, but the size of its new nodes is not known", _SIZES, ""),
    "ceiling": (
        "can grow, but its NodePool is not in the input",
        "max_nodes = 10",
        " Or add it: kubectl get nodepools.karpenter.sh -o json.",
    ),
    "unstated": ("has sizes in the settings, but no ceiling", "max_nodes = 10", ""),
    "backoff": (
        "may grow, but cluster-autoscaler failed to add its last node and is backing off",
        "max_nodes = 10",
        " Or ask again once it has recovered.",
    ),
}


def more_nodes(added: Mapping[str, int]) -> str:
    """As in "3 more nodes in general and 1 in gpu"."""
    counts = (
        f"{count:,} in {pool}" if number else f"{plural(count, 'more node')} in {pool}"
        for number, (pool, count) in enumerate(added.items())
    )
    return some(counts, 4)


def after_growing(summary: str, added: Mapping[str, int]) -> str:
    return f"{summary}, once the node autoscaler adds {more_nodes(added)}" if added else summary


def group_name(group: NodeGroup) -> str:
    return f"{group.pool} in {group.zone}" if group.zone else group.pool


def limits_text(limits: Resources) -> str:
    """In the quantities that a NodePool takes."""
    parts = (
        plural(amount, "node")
        if name == NODE_COUNT
        else f"{format_quantity(name, amount)} {resource_label(name)}"
        for name, amount in limits.items()
    )
    return some(parts, len(limits))


def ceilings_text(groups: Sequence[NodeGroup]) -> str:
    return some(f"{group_name(g)} at its ceiling of {limits_text(g.limits)}" for g in groups)


class AtCeiling(Obstacle, frozen=True):
    """More nodes would help. The figures of `cause` include those that may still be added."""

    code = "pool-at-ceiling"
    cause: Cause
    groups: Sequence[NodeGroup]

    def words(self) -> Words:
        subject, message, _ = self.cause.words()
        remedy = "Raise the ceiling, or ask for less."
        return Words(subject, f"{message} That is with {ceilings_text(self.groups)}.", remedy)

    def brief(self) -> str:
        return self.after(self.cause.brief())

    def after(self, summary: str) -> str:
        return f"{summary}, with {ceilings_text(self.groups)}"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return self.cause.shortfalls

    @property
    def blocked(self) -> Workload | None:
        return self.cause.blocked


class GrowthUnknown(Cause, frozen=True):
    code = "pool-unknown"
    group: NodeGroup
    workload: Workload | None

    def words(self) -> Words:
        name, lacks = self.group.pool, self.group.unknown and self.group.unknown.lacks
        if lacks == "pool":
            remedy = f'Name its pool in the settings: [[pool]] name = "POOL", groups = ["{name}"].'
        elif lacks == "status":
            remedy = "Give each pool that grows a [[pool]] with max_nodes in the settings."
        else:
            _, setting, other = _UNKNOWN[lacks or "size"]
            remedy = f'Say so in the settings, as in [[pool]] name = "{name}", {setting}.{other}'
        needs = f"{self.workload} needs another node. " if self.workload else ""
        return Words(
            f"pool {name}",
            needs + sentence(self.brief()),
            f"{remedy} `kuberoom fit --fixed-nodes` asks about today's nodes.",
        )

    def brief(self) -> str:
        name, lacks = self.group.pool, self.group.unknown and self.group.unknown.lacks
        if lacks == "pool":
            return f"the node group {name} can grow, but it is not known which pool that is"
        if lacks == "status":
            return "the status ConfigMap of cluster-autoscaler is in a form that is not known"
        return f"pool {name} {_UNKNOWN[lacks or 'size'][0]}"

    @property
    def blocked(self) -> Workload | None:
        return self.workload


class AutoscalerStatusForbidden(Fact, frozen=True):
    code = "autoscaler-status-forbidden"
    severity = "info"

    def words(self) -> Words:
        return Words(
            "cluster-autoscaler",
            "Its status ConfigMap may not be read, so its pools are taken to keep their size.",
            "Apply deploy/reader.yaml again, or give [[pool]] settings.",
        )
