"""What could stop a pod, and was not checked because the input says nothing about its kind."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kuberoom.kube.rules.plugins import lacks_account
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.setup import Setup


class _Check(NamedTuple):
    """What goes unchecked without a kind, and whether that matters to a workload."""

    what: str
    matters: Callable[[Workload, Setup], bool]


def _on_real_nodes(_: Workload, setup: Setup) -> bool:
    """Declared nodes have no objects but those of SOURCE."""
    return not all(node.hypothetical for node in setup.table.nodes)


def _names_unseen_priority_class(workload: Workload, setup: Setup) -> bool:
    name = workload.pod.priority_class
    unseen = bool(name) and name not in setup.policies.priority_classes
    return unseen and not name.startswith("system-") and not workload.pods


def _mounts_unseen_claim(workload: Workload, setup: Setup) -> bool:
    claims = ((workload.key.namespace, name) for name in workload.claims)
    return not workload.pods and any(claim not in setup.policies.storage.claims for claim in claims)


def _names_unseen_account(workload: Workload, setup: Setup) -> bool:
    return not workload.pods and lacks_account(workload, setup.policies)


def _needs_privileges(workload: Workload, setup: Setup) -> bool:
    """Few namespaces are restricted, and most pods would be refused there: only baseline counts."""
    is_seen = bool(workload.pods) or workload.key.namespace in setup.policies.namespace_labels
    return not is_seen and any(
        v.level == "baseline" and not v.until for v in workload.pod.violations
    )


# By API resource. A row should matter only to pods that ask for something of its kind, or the
# line would stand under every answer and go unread.
_CHECKS = {
    "resourcequotas": _Check("quotas", _on_real_nodes),
    "limitranges": _Check("LimitRanges", _on_real_nodes),
    "namespaces": _Check("whether Pod Security allows privileged pods", _needs_privileges),
    "serviceaccounts": _Check("whether the ServiceAccount exists", _names_unseen_account),
    "priorityclasses": _Check("whether the PriorityClass exists", _names_unseen_priority_class),
    "persistentvolumeclaims": _Check("whether volume claims exist", _mounts_unseen_claim),
}
_OF_VOLUMES = {
    "storageclasses": "storage classes",
    "persistentvolumes": "free volumes",
    "csidrivers": "storage capacity",
    "csistoragecapacities": "storage capacity",
    "csinodes": "attach limits",
}


def not_checked(setup: Setup, coverage: InputCoverage) -> tuple[str, ...]:
    """One phrase for each check that the judged workloads needed and could not have."""
    workloads = [member.workload for member in setup.judged]
    found = (
        check.what
        for resource, check in _CHECKS.items()
        if any(
            coverage.of(resource, workload.key.namespace) != "listed"
            and check.matters(workload, setup)
            for workload in workloads
        )
    )
    return tuple(dict.fromkeys((*found, *_volumes(setup, coverage), *_quotas(setup))))


def _volumes(setup: Setup, coverage: InputCoverage) -> Iterator[str]:
    groups = (group for member in setup.judged for group in (*member.missing, *member.upgraded))
    jobs = (member.current for member in setup.judged if not member.workload.resident)
    classes = {*(group.pod_class for group in groups if group.pods), *jobs}
    bindings = [binding for pod_class in classes for binding in pod_class.volumes]
    lacked = {kind for binding in bindings for kind in binding.unchecked}
    yield from (what for kind, what in _OF_VOLUMES.items() if kind in lacked)
    if coverage.of("csidrivers") == "refused" and any(b.driver for b in bindings):
        yield "Multi-Attach errors"


def _quotas(setup: Setup) -> Iterator[str]:
    for quota in setup.state.quotas.unsure:
        yield f"whether the upgrade adds objects that {quota} counts"
