"""Every field of the pod, workload, node and quota schemas of Kubernetes, with its class.

A type starts at the margin, and its fields follow the word for their class:

- `modelled`: the schema reads it, and verdicts take it into account.
- `unknown`: it can stop a pod in a way that we do not model, so setting it makes verdicts unknown.
- `irrelevant`: it changes neither what a pod requests nor whether it is created and placed. That
  includes whatever only decides whether a placed pod becomes ready, or how soon.

`field:Type` has the fields of that type, `field:Type[]` is a list of them, and `field=A|B` takes
these values. A field with no type gives its class to all that is within it.
"""

# The table is complete for this release, and has a few fields of later ones.
RELEASE = (1, 34)

TABLE = """
Pod modelled: apiVersion kind metadata:ObjectMeta spec:PodSpec status:PodStatus
ObjectMeta
  modelled: annotations creationTimestamp deletionTimestamp generateName labels name namespace
    ownerReferences:OwnerReference[] resourceVersion
  irrelevant: deletionGracePeriodSeconds finalizers generation managedFields selfLink uid
OwnerReference
  modelled: controller kind name
  irrelevant: apiVersion blockOwnerDeletion uid
PodSpec
  modelled: activeDeadlineSeconds affinity:Affinity containers:Container[] hostIPC hostNetwork
    hostPID initContainers:Container[] nodeName nodeSelector os:PodOS overhead
    preemptionPolicy=Never|PreemptLowerPriority priority priorityClassName
    resources:ResourceRequirements runtimeClassName securityContext:PodSecurityContext
    serviceAccount serviceAccountName terminationGracePeriodSeconds tolerations:Toleration[]
    topologySpreadConstraints:TopologySpreadConstraint[] volumes:Volume[]
  unknown: resourceClaims:PodResourceClaim[] schedulerName schedulingGates:PodSchedulingGate[]
    schedulingGroup workloadRef
  irrelevant: automountServiceAccountToken dnsConfig:PodDNSConfig
    dnsPolicy=ClusterFirst|ClusterFirstWithHostNet|Default|None enableServiceLinks
    ephemeralContainers hostAliases:HostAlias[] hostUsers hostname hostnameOverride
    imagePullSecrets:LocalObjectReference[] readinessGates:PodReadinessGate[]
    restartPolicy=Always|Never|OnFailure setHostnameAsFQDN shareProcessNamespace subdomain
Affinity modelled: nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAntiAffinity
NodeAffinity modelled: preferredDuringSchedulingIgnoredDuringExecution:PreferredSchedulingTerm[]
    requiredDuringSchedulingIgnoredDuringExecution:NodeSelector
PreferredSchedulingTerm modelled: preference:NodeSelectorTerm weight
NodeSelectorTerm modelled: matchExpressions:NodeSelectorRequirement[]
    matchFields:NodeSelectorRequirement[]
NodeSelectorRequirement modelled: key operator=DoesNotExist|Exists|Gt|In|Lt|NotIn values
NodeSelector modelled: nodeSelectorTerms:NodeSelectorTerm[]
PodAffinity modelled: preferredDuringSchedulingIgnoredDuringExecution:WeightedPodAffinityTerm[]
    requiredDuringSchedulingIgnoredDuringExecution:PodAffinityTerm[]
WeightedPodAffinityTerm modelled: podAffinityTerm:PodAffinityTerm weight
PodAffinityTerm modelled: labelSelector:LabelSelector matchLabelKeys mismatchLabelKeys
    namespaceSelector:LabelSelector namespaces topologyKey
LabelSelector modelled: matchExpressions:LabelSelectorRequirement[] matchLabels
LabelSelectorRequirement modelled: key operator=DoesNotExist|Exists|In|NotIn values
PodAntiAffinity modelled: preferredDuringSchedulingIgnoredDuringExecution:WeightedPodAffinityTerm[]
    requiredDuringSchedulingIgnoredDuringExecution:PodAffinityTerm[]
Container
  modelled: name ports:ContainerPort[] resources:ResourceRequirements
    restartPolicy=Always|Never|OnFailure securityContext:SecurityContext
  irrelevant: args command env:EnvVar[] envFrom:EnvFromSource[] image
    imagePullPolicy=Always|IfNotPresent|Never lifecycle:Lifecycle livenessProbe:Probe
    readinessProbe:Probe resizePolicy:ContainerResizePolicy[]
    restartPolicyRules:ContainerRestartRule[] startupProbe:Probe stdin stdinOnce
    terminationMessagePath terminationMessagePolicy=FallbackToLogsOnError|File tty
    volumeDevices:VolumeDevice[] volumeMounts:VolumeMount[] workingDir
ContainerPort
  modelled: containerPort hostIP hostPort protocol=SCTP|TCP|UDP
  irrelevant: name
ResourceRequirements
  modelled: limits requests
  unknown: claims:ResourceClaim[]
SecurityContext
  modelled: allowPrivilegeEscalation appArmorProfile:AppArmorProfile capabilities:Capabilities
    privileged procMount=Default|Unmasked runAsNonRoot runAsUser seLinuxOptions:SELinuxOptions
    seccompProfile:SeccompProfile windowsOptions:WindowsSecurityContextOptions
  irrelevant: readOnlyRootFilesystem runAsGroup
AppArmorProfile
  modelled: type=Localhost|RuntimeDefault|Unconfined
  irrelevant: localhostProfile
Capabilities modelled: add drop
SELinuxOptions
  modelled: role type user
  irrelevant: level
SeccompProfile
  modelled: type=Localhost|RuntimeDefault|Unconfined
  irrelevant: localhostProfile
WindowsSecurityContextOptions
  modelled: hostProcess
  irrelevant: gmsaCredentialSpec gmsaCredentialSpecName runAsUserName
PodOS modelled: name=linux|windows
PodSecurityContext
  modelled: appArmorProfile:AppArmorProfile runAsNonRoot runAsUser seLinuxOptions:SELinuxOptions
    seccompProfile:SeccompProfile sysctls:Sysctl[] windowsOptions:WindowsSecurityContextOptions
  irrelevant: fsGroup fsGroupChangePolicy=Always|OnRootMismatch runAsGroup seLinuxChangePolicy
    supplementalGroups supplementalGroupsPolicy=Merge|Strict
Sysctl
  modelled: name
  irrelevant: value
Toleration
  modelled: effect=NoExecute|NoSchedule|PreferNoSchedule key operator=Equal|Exists|Gt|Lt value
  irrelevant: tolerationSeconds
TopologySpreadConstraint modelled: labelSelector:LabelSelector matchLabelKeys maxSkew minDomains
    nodeAffinityPolicy=Honor|Ignore nodeTaintsPolicy=Honor|Ignore topologyKey
    whenUnsatisfiable=DoNotSchedule|ScheduleAnyway
Volume
  modelled: azureFile:AzureFileVolumeSource emptyDir:EmptyDirVolumeSource
    ephemeral:EphemeralVolumeSource flexVolume:FlexVolumeSource gitRepo:GitRepoVolumeSource
    hostPath:HostPathVolumeSource nfs:NFSVolumeSource
    persistentVolumeClaim:PersistentVolumeClaimVolumeSource
  unknown: awsElasticBlockStore azureDisk cephfs cinder fc flocker gcePersistentDisk glusterfs iscsi
    photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos vsphereVolume
  irrelevant: configMap:ConfigMapVolumeSource csi:CSIVolumeSource
    downwardAPI:DownwardAPIVolumeSource image:ImageVolumeSource name projected:ProjectedVolumeSource
    secret:SecretVolumeSource
EphemeralVolumeSource modelled: volumeClaimTemplate:PersistentVolumeClaimTemplate
PersistentVolumeClaimTemplate modelled: metadata:ObjectMeta spec:PersistentVolumeClaimSpec
PersistentVolumeClaimSpec
  modelled: accessModes=ReadOnlyMany|ReadWriteMany|ReadWriteOnce|ReadWriteOncePod
    resources:VolumeResourceRequirements selector:LabelSelector storageClassName
    volumeMode=Block|Filesystem volumeName
  irrelevant: dataSource:TypedLocalObjectReference dataSourceRef:TypedObjectReference
    volumeAttributesClassName
VolumeResourceRequirements
  modelled: requests
  irrelevant: limits
PersistentVolumeClaimVolumeSource
  modelled: claimName
  irrelevant: readOnly
PodStatus
  modelled: allocatedResources conditions:PodCondition[] containerStatuses:ContainerStatus[]
    initContainerStatuses:ContainerStatus[] nominatedNodeName phase resources startTime
  irrelevant: ephemeralContainerStatuses extendedResourceClaimStatus hostIP hostIPs message
    observedGeneration podIP podIPs qosClass reason resize resourceClaimStatuses
PodCondition
  modelled: message reason status type
  irrelevant: lastProbeTime lastTransitionTime observedGeneration
ContainerStatus
  modelled: allocatedResources lastState:ContainerState name resources:ResourceRequirements
    restartCount state:ContainerState
  irrelevant: allocatedResourcesStatus containerID image imageID ready started stopSignal user
    volumeMounts
ContainerState
  modelled: terminated:ContainerStateTerminated waiting:ContainerStateWaiting
  irrelevant: running
ContainerStateTerminated
  modelled: finishedAt reason
  irrelevant: containerID exitCode message signal startedAt
ContainerStateWaiting
  modelled: reason
  irrelevant: message
Deployment modelled: apiVersion kind metadata:ObjectMeta spec:DeploymentSpec status:DeploymentStatus
DeploymentSpec
  modelled: replicas selector:LabelSelector strategy:DeploymentStrategy template:PodTemplateSpec
  irrelevant: minReadySeconds paused progressDeadlineSeconds revisionHistoryLimit
DeploymentStrategy modelled: rollingUpdate:RollingUpdateDeployment type=Recreate|RollingUpdate
RollingUpdateDeployment modelled: maxSurge maxUnavailable
PodTemplateSpec modelled: metadata:ObjectMeta spec:PodSpec
DeploymentStatus
  modelled: conditions:DeploymentCondition[] replicas updatedReplicas
  irrelevant: availableReplicas collisionCount observedGeneration readyReplicas terminatingReplicas
    unavailableReplicas
DeploymentCondition
  modelled: reason status type
  irrelevant: lastTransitionTime lastUpdateTime message
StatefulSet modelled: apiVersion kind metadata:ObjectMeta spec:StatefulSetSpec
    status:StatefulSetStatus
StatefulSetSpec
  modelled: ordinals:StatefulSetOrdinals podManagementPolicy=OrderedReady|Parallel replicas
    selector:LabelSelector template:PodTemplateSpec updateStrategy:StatefulSetUpdateStrategy
    volumeClaimTemplates:PersistentVolumeClaim[]
  irrelevant: minReadySeconds
    persistentVolumeClaimRetentionPolicy:StatefulSetPersistentVolumeClaimRetentionPolicy
    revisionHistoryLimit serviceName
StatefulSetOrdinals modelled: start
StatefulSetUpdateStrategy modelled: rollingUpdate:RollingUpdateStatefulSetStrategy
    type=OnDelete|RollingUpdate
RollingUpdateStatefulSetStrategy modelled: maxUnavailable partition
PersistentVolumeClaim
  modelled: apiVersion kind metadata:ObjectMeta spec:PersistentVolumeClaimSpec
  irrelevant: status
StatefulSetStatus
  modelled: conditions:StatefulSetCondition[] replicas updatedReplicas
  irrelevant: availableReplicas collisionCount currentReplicas currentRevision observedGeneration
    readyReplicas updateRevision
StatefulSetCondition
  modelled: reason status type
  irrelevant: lastTransitionTime message
DaemonSet modelled: apiVersion kind metadata:ObjectMeta spec:DaemonSetSpec status:DaemonSetStatus
DaemonSetSpec
  modelled: selector:LabelSelector template:PodTemplateSpec updateStrategy:DaemonSetUpdateStrategy
  irrelevant: minReadySeconds revisionHistoryLimit
DaemonSetUpdateStrategy modelled: rollingUpdate:RollingUpdateDaemonSet type=OnDelete|RollingUpdate
RollingUpdateDaemonSet modelled: maxSurge maxUnavailable
DaemonSetStatus
  modelled: conditions:DaemonSetCondition[] currentNumberScheduled updatedNumberScheduled
  irrelevant: collisionCount desiredNumberScheduled numberAvailable numberMisscheduled numberReady
    numberUnavailable observedGeneration
DaemonSetCondition
  modelled: reason status type
  irrelevant: lastTransitionTime message
ReplicaSet modelled: apiVersion kind metadata:ObjectMeta spec:ReplicaSetSpec status:ReplicaSetStatus
ReplicaSetSpec
  modelled: replicas selector:LabelSelector template:PodTemplateSpec
  irrelevant: minReadySeconds
ReplicaSetStatus
  modelled: conditions:ReplicaSetCondition[] replicas
  irrelevant: availableReplicas fullyLabeledReplicas observedGeneration readyReplicas
    terminatingReplicas
ReplicaSetCondition
  modelled: reason status type
  irrelevant: lastTransitionTime message
ReplicationController modelled: apiVersion kind metadata:ObjectMeta spec:ReplicationControllerSpec
    status:ReplicationControllerStatus
ReplicationControllerSpec
  modelled: replicas selector template:PodTemplateSpec
  irrelevant: minReadySeconds
ReplicationControllerStatus
  modelled: conditions:ReplicationControllerCondition[] replicas
  irrelevant: availableReplicas fullyLabeledReplicas observedGeneration readyReplicas
ReplicationControllerCondition
  modelled: reason status type
  irrelevant: lastTransitionTime message
Job modelled: apiVersion kind metadata:ObjectMeta spec:JobSpec status:JobStatus
JobSpec
  modelled: activeDeadlineSeconds completions parallelism suspend template:PodTemplateSpec
  unknown: managedBy
  irrelevant: backoffLimit backoffLimitPerIndex completionMode=Indexed|NonIndexed manualSelector
    maxFailedIndexes podFailurePolicy:PodFailurePolicy
    podReplacementPolicy=Failed|TerminatingOrFailed selector:LabelSelector
    successPolicy:SuccessPolicy ttlSecondsAfterFinished
JobStatus
  modelled: completionTime conditions:JobCondition[] startTime succeeded
  irrelevant: active completedIndexes failed failedIndexes ready terminating uncountedTerminatedPods
JobCondition
  modelled: reason status type
  irrelevant: lastProbeTime lastTransitionTime message
CronJob
  modelled: apiVersion kind metadata:ObjectMeta spec:CronJobSpec
  irrelevant: status
CronJobSpec
  modelled: concurrencyPolicy=Allow|Forbid|Replace jobTemplate:JobTemplateSpec schedule suspend
    timeZone
  irrelevant: failedJobsHistoryLimit startingDeadlineSeconds successfulJobsHistoryLimit
JobTemplateSpec
  modelled: spec:JobSpec
  irrelevant: metadata:ObjectMeta
HorizontalPodAutoscaler
  modelled: apiVersion kind metadata:ObjectMeta spec:HorizontalPodAutoscalerSpec
  irrelevant: status
HorizontalPodAutoscalerSpec
  modelled: maxReplicas metrics:MetricSpec[] minReplicas scaleTargetRef:CrossVersionObjectReference
  irrelevant: behavior:HorizontalPodAutoscalerBehavior
MetricSpec
  modelled: containerResource:ContainerResourceMetricSource resource:ResourceMetricSource
  irrelevant: external:ExternalMetricSource object:ObjectMetricSource pods:PodsMetricSource
    type=ContainerResource|External|Object|Pods|Resource
ContainerResourceMetricSource modelled: container name target:MetricTarget
MetricTarget
  modelled: averageUtilization
  irrelevant: averageValue type=AverageValue|Utilization|Value value
CrossVersionObjectReference
  modelled: kind name
  irrelevant: apiVersion
ResourceMetricSource modelled: name target:MetricTarget
HorizontalPodAutoscalerV1
  modelled: apiVersion kind metadata:ObjectMeta spec:HorizontalPodAutoscalerSpecV1
  irrelevant: status
HorizontalPodAutoscalerSpecV1 modelled: maxReplicas minReplicas
    scaleTargetRef:CrossVersionObjectReference targetCPUUtilizationPercentage
PodDisruptionBudget modelled: apiVersion kind metadata:ObjectMeta spec:PodDisruptionBudgetSpec
    status:PodDisruptionBudgetStatus
PodDisruptionBudgetSpec modelled: maxUnavailable minAvailable selector:LabelSelector
    unhealthyPodEvictionPolicy=AlwaysAllow|IfHealthyBudget
PodDisruptionBudgetStatus
  modelled: disruptionsAllowed
  irrelevant: conditions currentHealthy desiredHealthy disruptedPods expectedPods observedGeneration
Node modelled: apiVersion kind metadata:ObjectMeta spec:NodeSpec status:NodeStatus
NodeSpec
  modelled: podCIDR podCIDRs taints:Taint[] unschedulable
  irrelevant: configSource externalID providerID
Taint
  modelled: effect=NoExecute|NoSchedule|PreferNoSchedule key value
  irrelevant: timeAdded
NodeStatus
  modelled: allocatable capacity conditions:NodeCondition[] nodeInfo:NodeSystemInfo
  irrelevant: addresses config daemonEndpoints declaredFeatures features images phase
    runtimeHandlers volumesAttached volumesInUse
NodeCondition
  modelled: reason status type
  irrelevant: lastHeartbeatTime lastTransitionTime message
NodeSystemInfo
  modelled: bootID kubeletVersion
  irrelevant: architecture containerRuntimeVersion kernelVersion kubeProxyVersion machineID
    operatingSystem osImage swap systemUUID
ResourceQuota modelled: apiVersion kind metadata:ObjectMeta spec:ResourceQuotaSpec
    status:ResourceQuotaStatus
ResourceQuotaSpec modelled: hard scopeSelector:ScopeSelector
    scopes=BestEffort|CrossNamespacePodAffinity|NotBestEffort|NotTerminating|
    PriorityClass|Terminating|VolumeAttributesClass
ScopeSelector modelled: matchExpressions:ScopedResourceSelectorRequirement[]
ScopedResourceSelectorRequirement modelled: operator=DoesNotExist|Exists|In|NotIn
    scopeName=BestEffort|CrossNamespacePodAffinity|NotBestEffort|NotTerminating|
    PriorityClass|Terminating|VolumeAttributesClass
    values
ResourceQuotaStatus
  modelled: used
  irrelevant: hard
LimitRange modelled: apiVersion kind metadata:ObjectMeta spec:LimitRangeSpec
LimitRangeSpec modelled: limits:LimitRangeItem[]
LimitRangeItem modelled: default defaultRequest max maxLimitRequestRatio min
    type=Container|PersistentVolumeClaim|Pod
RuntimeClass
  modelled: apiVersion kind metadata:ObjectMeta overhead:Overhead scheduling:Scheduling
  irrelevant: handler
Overhead modelled: podFixed
Scheduling modelled: nodeSelector tolerations:Toleration[]
PriorityClass
  modelled: apiVersion globalDefault kind metadata:ObjectMeta
    preemptionPolicy=Never|PreemptLowerPriority value
  irrelevant: description

EnvVar irrelevant: name value valueFrom:EnvVarSource
EnvVarSource irrelevant: configMapKeyRef:ConfigMapKeySelector fieldRef:ObjectFieldSelector
    fileKeyRef:FileKeySelector resourceFieldRef:ResourceFieldSelector secretKeyRef:SecretKeySelector
ConfigMapKeySelector irrelevant: key name optional
ObjectFieldSelector irrelevant: apiVersion fieldPath
FileKeySelector irrelevant: key optional path volumeName
ResourceFieldSelector irrelevant: containerName divisor resource
SecretKeySelector irrelevant: key name optional
EnvFromSource irrelevant: configMapRef:ConfigMapEnvSource prefix secretRef:SecretEnvSource
ConfigMapEnvSource irrelevant: name optional
SecretEnvSource irrelevant: name optional
Lifecycle irrelevant: postStart:LifecycleHandler preStop:LifecycleHandler stopSignal
LifecycleHandler irrelevant: exec:ExecAction httpGet:HTTPGetAction sleep:SleepAction
    tcpSocket:TCPSocketAction
ExecAction irrelevant: command
HTTPGetAction irrelevant: host httpHeaders:HTTPHeader[] path port scheme=HTTP|HTTPS
HTTPHeader irrelevant: name value
SleepAction irrelevant: seconds
TCPSocketAction irrelevant: host port
Probe irrelevant: exec:ExecAction failureThreshold grpc:GRPCAction httpGet:HTTPGetAction
    initialDelaySeconds periodSeconds successThreshold tcpSocket:TCPSocketAction
    terminationGracePeriodSeconds timeoutSeconds
GRPCAction irrelevant: port service
ContainerResizePolicy irrelevant: resourceName restartPolicy=NotRequired|RestartContainer
ResourceClaim irrelevant: name request
ContainerRestartRule irrelevant: action exitCodes:ContainerRestartRuleOnExitCodes
ContainerRestartRuleOnExitCodes irrelevant: operator values
VolumeDevice irrelevant: devicePath name
VolumeMount irrelevant: mountPath mountPropagation=Bidirectional|HostToContainer|None name readOnly
    recursiveReadOnly subPath subPathExpr
PodDNSConfig irrelevant: nameservers options:PodDNSConfigOption[] searches
PodDNSConfigOption irrelevant: name value
HostAlias irrelevant: hostnames ip
LocalObjectReference irrelevant: name
PodReadinessGate irrelevant: conditionType
PodResourceClaim irrelevant: name resourceClaimName resourceClaimTemplateName
PodSchedulingGate irrelevant: name
AzureFileVolumeSource irrelevant: readOnly secretName shareName
ConfigMapVolumeSource irrelevant: defaultMode items:KeyToPath[] name optional
KeyToPath irrelevant: key mode path
CSIVolumeSource irrelevant: driver fsType nodePublishSecretRef:LocalObjectReference readOnly
    volumeAttributes
DownwardAPIVolumeSource irrelevant: defaultMode items:DownwardAPIVolumeFile[]
DownwardAPIVolumeFile irrelevant: fieldRef:ObjectFieldSelector mode path
    resourceFieldRef:ResourceFieldSelector
EmptyDirVolumeSource irrelevant: medium sizeLimit
TypedLocalObjectReference irrelevant: apiGroup kind name
TypedObjectReference irrelevant: apiGroup kind name namespace
FlexVolumeSource irrelevant: driver fsType options readOnly secretRef:LocalObjectReference
GitRepoVolumeSource irrelevant: directory repository revision
HostPathVolumeSource irrelevant: path
    type=BlockDevice|CharDevice|Directory|DirectoryOrCreate|File|FileOrCreate|Socket
ImageVolumeSource irrelevant: pullPolicy=Always|IfNotPresent|Never reference
NFSVolumeSource irrelevant: path readOnly server
ProjectedVolumeSource irrelevant: defaultMode sources:VolumeProjection[]
VolumeProjection irrelevant: clusterTrustBundle:ClusterTrustBundleProjection
    configMap:ConfigMapProjection downwardAPI:DownwardAPIProjection
    podCertificate:PodCertificateProjection secret:SecretProjection
    serviceAccountToken:ServiceAccountTokenProjection
ClusterTrustBundleProjection irrelevant: labelSelector:LabelSelector name optional path signerName
ConfigMapProjection irrelevant: items:KeyToPath[] name optional
DownwardAPIProjection irrelevant: items:DownwardAPIVolumeFile[]
PodCertificateProjection irrelevant: certificateChainPath credentialBundlePath keyPath keyType
    maxExpirationSeconds signerName userAnnotations
SecretProjection irrelevant: items:KeyToPath[] name optional
ServiceAccountTokenProjection irrelevant: audience expirationSeconds path
SecretVolumeSource irrelevant: defaultMode items:KeyToPath[] optional secretName
StatefulSetPersistentVolumeClaimRetentionPolicy irrelevant: whenDeleted=Delete|Retain
    whenScaled=Delete|Retain
PodFailurePolicy irrelevant: rules:PodFailurePolicyRule[]
PodFailurePolicyRule irrelevant: action=Count|FailIndex|FailJob|Ignore
    onExitCodes:PodFailurePolicyOnExitCodesRequirement
    onPodConditions:PodFailurePolicyOnPodConditionsPattern[]
PodFailurePolicyOnExitCodesRequirement irrelevant: containerName operator=In|NotIn values
PodFailurePolicyOnPodConditionsPattern irrelevant: status type
SuccessPolicy irrelevant: rules:SuccessPolicyRule[]
SuccessPolicyRule irrelevant: succeededCount succeededIndexes
HorizontalPodAutoscalerBehavior irrelevant: scaleDown:HPAScalingRules scaleUp:HPAScalingRules
HPAScalingRules irrelevant: policies:HPAScalingPolicy[] selectPolicy stabilizationWindowSeconds
    tolerance
HPAScalingPolicy irrelevant: periodSeconds type value
ExternalMetricSource irrelevant: metric:MetricIdentifier target:MetricTarget
MetricIdentifier irrelevant: name selector:LabelSelector
ObjectMetricSource irrelevant: describedObject:CrossVersionObjectReference metric:MetricIdentifier
    target:MetricTarget
PodsMetricSource irrelevant: metric:MetricIdentifier target:MetricTarget
"""
