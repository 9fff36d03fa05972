"""How much of a resource is missing."""

from kuberoom.model.report import Record


class Shortfall(Record, frozen=True):
    """`within` says where: over all eligible nodes, on the best single node, or in a quota."""

    resource: str
    needed: int
    free: int
    short: int
    within: str


def shortfall(resource: str, needed: int, free: int, within: str) -> Shortfall:
    return Shortfall(resource, needed, free, needed - free, within)
