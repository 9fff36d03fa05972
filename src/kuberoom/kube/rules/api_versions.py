"""Which API versions a server has for a kind, and in which release it dropped the others."""

import re

# The entry of the table of fields for each kind in each version that is served.
SERVED: dict[str, dict[str, str]] = {
    kind: {version: kind}
    for version, kinds in {
        "v1": "Pod Node ReplicationController ResourceQuota LimitRange PersistentVolumeClaim",
        "apps/v1": "Deployment StatefulSet DaemonSet ReplicaSet",
        "batch/v1": "Job CronJob",
        "autoscaling/v2": "HorizontalPodAutoscaler",
        "policy/v1": "PodDisruptionBudget",
        "node.k8s.io/v1": "RuntimeClass",
        "scheduling.k8s.io/v1": "PriorityClass",
    }.items()
    for kind in kinds.split()
}
SERVED["HorizontalPodAutoscaler"]["autoscaling/v1"] = "HorizontalPodAutoscalerV1"

_GONE_IN_22 = (
    "admissionregistration apiextensions apiregistration certificates coordination networking "
    "rbac.authorization scheduling storage"
)
# Minor releases, from Kubernetes' Deprecated API Migration Guide.
_REMOVED = {
    **dict.fromkeys(("extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"), 16),
    **{f"{group}.k8s.io/v1beta1": 22 for group in _GONE_IN_22.split()},
    **dict.fromkeys(("batch/v1beta1", "policy/v1beta1", "autoscaling/v2beta1"), 25),
    **{f"{group}.k8s.io/v1beta1": 25 for group in ("discovery", "events", "node")},
    **dict.fromkeys(("autoscaling/v2beta2", "flowcontrol.apiserver.k8s.io/v1beta1"), 26),
    "flowcontrol.apiserver.k8s.io/v1beta2": 29,
    "flowcontrol.apiserver.k8s.io/v1beta3": 32,
}
_REMOVED_LATER = {
    ("extensions/v1beta1", "Ingress"): 22,
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity"): 27,
}
# These groups have since used v1beta1 again for new kinds, so only the old kinds are gone.
_OLD_KINDS = {
    "admissionregistration.k8s.io": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    "certificates.k8s.io": "CertificateSigningRequest",
    "coordination.k8s.io": "Lease",
    "networking.k8s.io": "Ingress IngressClass",
    "scheduling.k8s.io": "PriorityClass",
    "storage.k8s.io": "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment",
}


def removed_in(api_version: str, kind: str) -> tuple[int, int] | None:
    minor = _REMOVED_LATER.get((api_version, kind)) or _REMOVED.get(api_version)
    if minor and kind in _OLD_KINDS.get(api_version.partition("/")[0], kind).split():
        return 1, minor
    return None


def release_number(version: str) -> tuple[int, int] | None:
    """(1, 30) of "v1.30.2-eks-1552ad0"."""
    match = re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})", version)
    return (int(match[1]), int(match[2])) if match else None
