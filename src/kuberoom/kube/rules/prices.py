"""Which price is a node's."""

from kuberoom.kube.rules.pools import INSTANCE_TYPE
from kuberoom.model.cluster import Node
from kuberoom.model.prices import MachineType, Prices
from kuberoom.quantity import GI

REGION = "topology.kubernetes.io/region"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
# Each label's value on a spot node, and on any other.
CAPACITY_LABELS = {
    CAPACITY_TYPE: ("spot", "on-demand"),
    "eks.amazonaws.com/capacityType": ("SPOT", "ON_DEMAND"),
    "cloud.google.com/gke-spot": ("true", "false"),
    "cloud.google.com/gke-preemptible": ("true", "false"),
    "cloud.google.com/gke-provisioning": ("spot", "standard"),
    "kubernetes.azure.com/scalesetpriority": ("spot", "regular"),
    "node.kubernetes.io/lifecycle": ("spot", "normal"),
    "node-lifecycle": ("spot", "on-demand"),
}


def type_name(node: Node) -> str:
    return node.labels.get(INSTANCE_TYPE) or node.labels.get("beta.kubernetes.io/instance-type", "")


def region_name(node: Node) -> str:
    return node.labels.get(REGION) or node.labels.get(
        "failure-domain.beta.kubernetes.io/region", ""
    )


def is_spot(node: Node) -> bool:
    return any(node.labels.get(key) == spot for key, (spot, _) in CAPACITY_LABELS.items())


def gpus(node: Node) -> int:
    return sum(amount for name, amount in node.size.items() if name.endswith("/gpu"))


def listed_type(prices: Prices, name: str, region: str) -> MachineType | None:
    """Another region's price is not borrowed. The `region` setting overrules the one given."""
    rows, region = prices.types.get(name.lower(), ()), prices.settings.region or region
    if not region and len(rows) == 1:
        return rows[0]
    return next((row for wanted in (region, "") for row in rows if row.region == wanted), None)


def price_hour(node: Node, prices: Prices) -> float | None:
    """From the lists, or else from the rates. None is unknown."""
    if row := listed_type(prices, type_name(node), region_name(node)):
        return row.spot_price_hour if is_spot(node) else row.price_hour
    rates, size = prices.settings, node.size
    if rates.core_hour is None or rates.gib_hour is None or (gpus(node) and rates.gpu_hour is None):
        return None
    machine = size.cpu / 1000 * rates.core_hour + size.memory / GI * rates.gib_hour
    return machine + gpus(node) * (rates.gpu_hour or 0)
