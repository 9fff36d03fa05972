"""Laying the `[[pool]]` settings over what the cluster says of its node pools."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.model.cluster import NodePool, Snapshot
from kuberoom.scenarios.settings import PoolSettings


def with_pool_settings(snapshot: Snapshot, settings: Sequence[PoolSettings]) -> Snapshot:
    pools = {pool.name: pool for pool in snapshot.pools}
    for stated in settings:
        pools[stated.name] = _overlaid(pools.get(stated.name) or NodePool(stated.name), stated)
    return replace(snapshot, pools=tuple(pools.values()))


def _overlaid(pool: NodePool, stated: PoolSettings) -> NodePool:
    if stated.max_nodes is not None:
        pool = replace(pool, max_nodes=stated.max_nodes)
    return pool
