"""The storage that a release's PersistentVolumeClaims ask for."""

from collections.abc import Iterator, Mapping, Sequence

from kuberoom.model.storage import Claim, ClaimKey
from kuberoom.model.workload import Workload, WorkloadKey


def storage_per_pod(workload: Workload) -> int:
    claims = (*workload.claim_templates.values(), *workload.ephemeral_claims.values())
    return sum(claim.size for claim in claims)


def separate_claims(
    claims: Mapping[ClaimKey, Claim], workloads: Sequence[Workload]
) -> dict[str, int]:
    """The size of each claim, less those that are counted with their pod's template."""
    made = {(w.key.namespace, name) for w in workloads for name in _from_templates(w)}
    return {
        str(WorkloadKey("PersistentVolumeClaim", *key)): claim.size
        for key, claim in claims.items()
        if key not in made
    }


def _from_templates(workload: Workload) -> Iterator[str]:
    name, first = (workload.alias or workload.key).name, workload.first_ordinal
    for template in workload.claim_templates:
        yield from (f"{template}-{name}-{n}" for n in range(first, first + workload.replicas))
    # An ephemeral volume's claim is named after its pod.
    for pod in workload.pods if workload.ephemeral_claims else ():
        yield from (claim for claim in pod.claims if claim.startswith(f"{pod.name}-"))
