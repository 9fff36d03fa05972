"""What can run out beside CPU and memory: quotas and GPUs."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from kuberoom.analysis.footprint.from_cluster import installed_release
from kuberoom.analysis.footprint.groups import QuotaTerm, footprint_groups, with_quotas
from kuberoom.analysis.footprint.loads import loads_of
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import GpuRow


def quotas_of(inputs: ReviewInputs) -> dict[str, tuple[QuotaTerm, ...]] | None:
    """For each namespace that has a quota on its pods. None if the input says nothing of quotas."""
    snapshot, jobs = inputs.snapshot, inputs.ledger.jobs
    limited = {quota.namespace for quota in snapshot.policies.quotas}
    if not limited:
        return {} if snapshot.coverage.of("resourcequotas") == "listed" else None
    release = installed_release(snapshot, inputs.namespace)
    workloads = tuple(w for w in release.workloads if w.key.namespace in limited)
    loads = loads_of(replace(release, workloads=workloads), snapshot.nodes, jobs)
    groups = footprint_groups(loads, lambda workload: workload.key.namespace)
    groups = with_quotas(groups, loads, snapshot.pods if inputs.knows_pods else None, jobs)
    return {name: group.quota for name, group in groups.items() if group.quota[0].quota}


def gpus_of(inputs: ReviewInputs) -> tuple[GpuRow, ...]:
    """Each kind of GPU in each pool. Slices of a GPU are a kind of their own."""
    sums: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
    for node in inputs.snapshot.nodes:
        for name, amount in node.allocatable.items():
            if amount and ("gpu" in name.lower() or name.startswith("nvidia.com/mig-")):
                requested = inputs.requested[node.name].amount(name)
                pool = inputs.ledger.pools.of_node.get(node.name)
                sums[name, pool].update(nodes=1, allocatable=amount, requested=requested)
    return tuple(
        GpuRow(*key, n["nodes"], n["allocatable"], n["requested"] if inputs.knows_pods else None)
        for key, n in sorted(sums.items(), key=lambda pair: (pair[0][0], pair[0][1] or "~"))
    )
