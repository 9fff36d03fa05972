"""What a snapshot of version 1 covers, which it does not say itself. This never changes."""

from collections.abc import Iterator

# Fields by name. After a colon comes the entry of `_PARTS` that has the fields within.
_KINDS = {
    "Pod": "spec:PodSpec status:PodStatus",
    "Node": "spec:NodeSpec status:NodeStatus",
    "Namespace": "",
    "Deployment": "spec:ControllerSpec",
    "StatefulSet": "spec:ControllerSpec",
    "DaemonSet": "spec:ControllerSpec",
    "ReplicaSet": "spec:ControllerSpec",
    "ReplicationController": "spec:ControllerSpec",
    "Job": "spec:JobSpec status:JobStatus",
    "CronJob": "spec:CronJobSpec",
    "HorizontalPodAutoscaler": "spec:AutoscalerSpec",
    "ScaledObject": "spec:ScaledObjectSpec",
    "LimitRange": "spec:LimitRangeSpec",
    "ResourceQuota": "spec:QuotaSpec status:QuotaStatus",
    "RuntimeClass": "overhead:Overhead scheduling:Scheduling",
    "PriorityClass": "value globalDefault preemptionPolicy",
    "PersistentVolumeClaim": "spec:ClaimSpec",
    "PersistentVolume": "spec:VolumeSpec",
    "KubeletReading": "memoryTotal memoryWorkingSet nonPod maxPids",
    "KubeletSettings": "evictionHard config",
}
_PARTS = {
    "PodSpec": (
        "containers:Container initContainers:Container resources:Requirements overhead nodeName "
        "nodeSelector affinity:Affinity tolerations:Toleration "
        "topologySpreadConstraints:SpreadConstraint hostNetwork volumes:Volume priority "
        "priorityClassName preemptionPolicy runtimeClassName schedulerName schedulingGates:Named "
        "resourceClaims:Named activeDeadlineSeconds"
    ),
    "Container": "name resources:Requirements restartPolicy ports:Port",
    "Requirements": "requests limits claims:Named",
    "Named": "name",
    "Port": "containerPort hostPort hostIP protocol",
    "Affinity": "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAffinity",
    "NodeAffinity": (
        "requiredDuringSchedulingIgnoredDuringExecution:NodeSelector "
        "preferredDuringSchedulingIgnoredDuringExecution:NodePreference"
    ),
    "NodeSelector": "nodeSelectorTerms:NodeSelectorTerm",
    "NodeSelectorTerm": "matchExpressions:Expression matchFields:Expression",
    "Expression": "key operator values",
    "NodePreference": "weight preference:NodeSelectorTerm",
    "PodAffinity": (
        "requiredDuringSchedulingIgnoredDuringExecution:AffinityTerm "
        "preferredDuringSchedulingIgnoredDuringExecution:PodPreference"
    ),
    "AffinityTerm": (
        "topologyKey labelSelector:LabelSelector namespaces namespaceSelector:LabelSelector "
        "matchLabelKeys mismatchLabelKeys"
    ),
    "LabelSelector": "matchLabels matchExpressions:Expression",
    "PodPreference": "podAffinityTerm:AffinityTerm weight",
    "Toleration": "key operator value effect",
    "SpreadConstraint": (
        "topologyKey maxSkew whenUnsatisfiable labelSelector:LabelSelector minDomains "
        "nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys"
    ),
    "Volume": "persistentVolumeClaim:ClaimReference",
    "ClaimReference": "claimName",
    "PodStatus": (
        "phase conditions:Condition containerStatuses:ContainerStatus "
        "initContainerStatuses:ContainerStatus"
    ),
    "Condition": "type status reason",
    "ContainerStatus": (
        "name restartCount state:ContainerState lastState:ContainerState "
        "resources:GrantedResources allocatedResources"
    ),
    "ContainerState": "waiting:Cause terminated:Cause",
    "Cause": "reason finishedAt",
    "GrantedResources": "requests",
    "Metadata": (
        "name generateName namespace resourceVersion creationTimestamp deletionTimestamp labels "
        "annotations ownerReferences:OwnerReference"
    ),
    "OwnerReference": "kind name controller",
    "NodeSpec": "taints:Taint unschedulable",
    "Taint": "key effect value",
    "NodeStatus": "capacity allocatable conditions:Condition nodeInfo:NodeInfo",
    "NodeInfo": "bootID kubeletVersion",
    "ControllerSpec": (
        "replicas selector:LabelSelector template:PodTemplate strategy:Strategy "
        "updateStrategy:Strategy volumeClaimTemplates:ClaimTemplate"
    ),
    "PodTemplate": "metadata:Metadata spec:PodSpec",
    "Strategy": "type rollingUpdate:RollingUpdate",
    "RollingUpdate": "maxSurge maxUnavailable partition",
    "ClaimTemplate": "metadata:Metadata",
    "JobSpec": "template:PodTemplate parallelism completions suspend activeDeadlineSeconds",
    "JobStatus": "succeeded startTime completionTime conditions:Condition",
    "CronJobSpec": "schedule timeZone concurrencyPolicy suspend jobTemplate:JobTemplate",
    "JobTemplate": "spec:JobSpec",
    "AutoscalerSpec": (
        "scaleTargetRef:ScaleTarget maxReplicas minReplicas metrics:Metric "
        "targetCPUUtilizationPercentage"
    ),
    "ScaleTarget": "name kind",
    "Metric": "resource:ResourceMetric containerResource:ResourceMetric",
    "ResourceMetric": "name container target:MetricTarget targetAverageUtilization",
    "MetricTarget": "averageUtilization",
    "ScaledObjectSpec": (
        "scaleTargetRef:ScaleTarget minReplicaCount maxReplicaCount triggers:Trigger"
    ),
    "Trigger": "type metricType metadata:TriggerMetadata",
    "TriggerMetadata": "type value containerName",
    "LimitRangeSpec": "limits:LimitRangeItem",
    "LimitRangeItem": "type default defaultRequest min max maxLimitRequestRatio",
    "QuotaSpec": "hard scopes scopeSelector:ScopeSelector",
    "ScopeSelector": "matchExpressions:ScopeExpression",
    "ScopeExpression": "scopeName operator values",
    "QuotaStatus": "used",
    "Overhead": "podFixed",
    "Scheduling": "nodeSelector tolerations:Toleration",
    "ClaimSpec": "volumeName accessModes",
    "VolumeSpec": "nodeAffinity:VolumeAffinity",
    "VolumeAffinity": "required:NodeSelector",
}


def fields_of_version_1() -> dict[str, frozenset[str]]:
    """The paths that were kept of each kind."""
    return {
        kind: frozenset(_paths(f"apiVersion metadata:Metadata {fields}"))
        for kind, fields in _KINDS.items()
    }


def _paths(fields: str) -> Iterator[str]:
    for field in fields.split():
        name, _, part = field.partition(":")
        yield name
        yield from (f"{name}.{path}" for path in _paths(_PARTS.get(part, "")))
