"""Which listed types a plan considers, and why there is none to buy."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.plan.demand import SpotAndArch, spot_and_arch
from kuberoom.analysis.plan.machine_types import node_types, region_of
from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.kube.rules.prices import type_name
from kuberoom.model.cluster import Node
from kuberoom.model.prices import Prices
from kuberoom.model.report import some

# By cloud, the types that are slowed down if their cores stay busy. The group is the family.
_BURSTABLE = {
    "aws": re.compile(r"(t[0-9]+[a-z]*)\."),
    "azure": re.compile(r"(standard_b)[0-9]"),
    "gcp": re.compile(r"(e2|f1|g1)-(?:micro|small|medium)$"),
}


def _burstable_family(cloud: str, name: str) -> str | None:
    found = _BURSTABLE[cloud].match(name.lower()) if cloud in _BURSTABLE else None
    return found and found[1]


def without_burstable(
    prices: Prices | None, today: Sequence[Node], options: PlanOptions
) -> Prices | None:
    """They stay if `--type` chooses the types or no other is listed, and in today's families."""
    if prices is None or options.types:
        return prices
    present = {type_name(node) for node in today}
    allowed = {None, *(_burstable_family(cloud, name) for cloud in _BURSTABLE for name in present)}
    types = {
        name: rows
        for name, rows in prices.types.items()
        if all(_burstable_family(row.cloud, name) in allowed for row in rows)
    }
    return replace(prices, types=types or prices.types)


def why_none_is_offered(today: Sequence[Node], prices: Prices | None, options: PlanOptions) -> str:
    """The first step that leaves no type, and what to do about it."""
    rows = [row for own in (prices.types.values() if prices else ()) for row in own]
    region = region_of(today, prices)
    regions = sorted({row.region for row in rows})
    if rows and region and not {"", region}.intersection(regions):
        return (
            f"the prices are for {some(regions)}, and none is for {region}; give that region's "
            "list, or choose one of these with --region"
        )
    types = node_types(today, prices)
    if rows and all(one.is_present for one in types) and not any(r.cpu and r.memory for r in rows):
        return "the list has no sizes; add a list with cpu and memory_mib, by repeating --prices"
    admitted = [one for one in types if options.admits(one.name, one.size)]
    if types and not admitted:
        names = some([one.name for one in types])
        return f"--type, --exclude-type and the limits on size leave none of {names}"
    usual = {one.name for one in node_types(today, without_burstable(prices, today, options))}
    if burstable := [one.name for one in admitted if one.name not in usual]:
        return f"burstable types ({some(burstable)}) are bought only if --type names them"
    kinds = {spot_and_arch(node) for node in today} or {SpotAndArch()}
    wanted = sorted(f"{'spot' if spot else 'on-demand'} {arch}" for spot, arch in kinds)
    return f"none has a size and a price for {' or '.join(wanted)} nodes; see --allow"
