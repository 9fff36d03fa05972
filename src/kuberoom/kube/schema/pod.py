"""The fields of a pod that we compute from. Everything else is skipped while decoding."""

from typing import Annotated

from msgspec import Meta, Struct, field

Quantities = dict[str, str | int | float | None]
Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
CountOrPercent = Count | Annotated[str, Meta(pattern=r"^[0-9]{1,9}%$")]


class Part(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """A piece of an API object."""


class OwnerReference(Part, frozen=True):
    kind: str
    name: str
    controller: bool = False


class Metadata(Part, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    resource_version: str = ""
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[OwnerReference, ...] = ()


class Expression(Part, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class LabelSelector(Part, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Expression, ...] = ()


class NodeSelectorTerm(Part, frozen=True):
    match_expressions: tuple[Expression, ...] = ()
    match_fields: tuple[Expression, ...] = ()


class NodeSelector(Part, frozen=True):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()


class NodePreference(Part, frozen=True):
    weight: int = 0
    preference: NodeSelectorTerm = NodeSelectorTerm()


_AFFINITY_NAMES = {
    "required": "requiredDuringSchedulingIgnoredDuringExecution",
    "preferred": "preferredDuringSchedulingIgnoredDuringExecution",
}


class NodeAffinity(Part, frozen=True, rename=_AFFINITY_NAMES):
    required: NodeSelector | None = None
    preferred: tuple[NodePreference, ...] = ()


class AffinityTerm(Part, frozen=True):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class PodPreference(Part, frozen=True):
    pod_affinity_term: AffinityTerm
    weight: int = 0


class PodAffinity(Part, frozen=True, rename=_AFFINITY_NAMES):
    required: tuple[AffinityTerm, ...] = ()
    preferred: tuple[PodPreference, ...] = ()


class Affinity(Part, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class SpreadConstraint(Part, frozen=True):
    topology_key: str
    max_skew: Annotated[int, Meta(ge=1, le=2**31 - 1)]
    when_unsatisfiable: str = "DoNotSchedule"
    label_selector: LabelSelector | None = None
    min_domains: Count = 1
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"
    match_label_keys: tuple[str, ...] = ()


class Toleration(Part, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""


class Named(Part, frozen=True):
    name: str = ""


class Requirements(Part, frozen=True, forbid_unknown_fields=True):
    """A misspelt key here is refused, since it would otherwise read as requesting nothing."""

    requests: Quantities = {}
    limits: Quantities = {}
    claims: tuple[Named, ...] = ()


class Port(Part, frozen=True):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(default="", name="hostIP")
    protocol: str = "TCP"


class Profile(Part, frozen=True):
    type: str = ""


class SeLinux(Profile, frozen=True):
    user: str = ""
    role: str = ""


class Capabilities(Part, frozen=True):
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


class WindowsOptions(Part, frozen=True):
    host_process: bool = False


class SecurityContext(Part, frozen=True):
    """What Pod Security looks at, on a pod and on a container alike."""

    run_as_non_root: bool | None = None
    run_as_user: int | None = None
    seccomp_profile: Profile | None = None
    app_armor_profile: Profile | None = None
    se_linux_options: SeLinux | None = None
    windows_options: WindowsOptions | None = None


class PodSecurityContext(SecurityContext, frozen=True):
    sysctls: tuple[Named, ...] = ()


class ContainerSecurityContext(SecurityContext, frozen=True):
    privileged: bool = False
    allow_privilege_escalation: bool | None = None
    capabilities: Capabilities = Capabilities()
    proc_mount: str = ""


class Container(Part, frozen=True):
    name: str = ""
    resources: Requirements | None = None
    restart_policy: str = ""
    ports: tuple[Port, ...] = ()
    security_context: ContainerSecurityContext | None = None


class ClaimResources(Part, frozen=True):
    requests: Quantities = {}


class ClaimSpec(Part, frozen=True):
    volume_name: str = ""
    access_modes: tuple[str, ...] = ()
    resources: ClaimResources = ClaimResources()
    storage_class_name: str | None = None
    selector: LabelSelector | None = None
    volume_mode: str = "Filesystem"


class ClaimTemplate(Part, frozen=True):
    metadata: Metadata = Metadata()
    spec: ClaimSpec = ClaimSpec()


class EphemeralVolume(Part, frozen=True):
    volume_claim_template: ClaimTemplate = ClaimTemplate()


class ClaimReference(Part, frozen=True):
    claim_name: str = ""


class DirectVolume(Part, frozen=True):
    """The sources that Pod Security forbids, less those that Kubernetes has removed."""

    host_path: Part | None = None
    nfs: Part | None = None
    iscsi: Part | None = None
    fc: Part | None = None
    flex_volume: Part | None = None
    git_repo: Part | None = None
    aws_elastic_block_store: Part | None = None
    azure_disk: Part | None = None
    azure_file: Part | None = None
    cinder: Part | None = None
    gce_persistent_disk: Part | None = None
    portworx_volume: Part | None = None
    vsphere_volume: Part | None = None


class Volume(DirectVolume, frozen=True):
    persistent_volume_claim: ClaimReference | None = None
    ephemeral: EphemeralVolume | None = None
    empty_dir: Part | None = None
    # Kubernetes has removed the drivers of these.
    cephfs: Part | None = None
    flocker: Part | None = None
    glusterfs: Part | None = None
    photon_persistent_disk: Part | None = None
    quobyte: Part | None = None
    rbd: Part | None = None
    storageos: Part | None = None
    scale_io: Part | None = field(default=None, name="scaleIO")


class PodSpec(Part, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Requirements | None = None
    overhead: Quantities | None = None
    node_name: str = ""
    node_selector: dict[str, str] | None = None
    affinity: Affinity | None = None
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    host_network: bool = False
    volumes: tuple[Volume, ...] = ()
    priority: int | None = None
    priority_class_name: str = ""
    preemption_policy: str = ""
    runtime_class_name: str = ""
    scheduler_name: str = "default-scheduler"
    scheduling_gates: tuple[Named, ...] = ()
    resource_claims: tuple[Named, ...] = ()
    workload_ref: Part | None = None
    scheduling_group: Part | None = None
    active_deadline_seconds: int | None = None
    termination_grace_period_seconds: int = 30
    os: Named | None = None
    service_account_name: str = ""
    service_account: str = ""
    host_pid: bool = field(default=False, name="hostPID")
    host_ipc: bool = field(default=False, name="hostIPC")
    security_context: PodSecurityContext | None = None


class PodTemplate(Part, frozen=True):
    metadata: Metadata = Metadata()
    spec: PodSpec = PodSpec()


class Condition(Part, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""


class PodCondition(Condition, frozen=True):
    """Of the messages, only the scheduler's is saved."""

    message: str = ""


class Cause(Part, frozen=True):
    reason: str = ""
    finished_at: str | None = None


class ContainerState(Part, frozen=True):
    waiting: Cause | None = None
    terminated: Cause | None = None


class GrantedResources(Part, frozen=True):
    requests: Quantities = {}


class ContainerStatus(Part, frozen=True):
    name: str = ""
    restart_count: int = 0
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()
    resources: GrantedResources | None = None
    allocated_resources: Quantities | None = None


class PodStatus(Part, frozen=True):
    phase: str = ""
    start_time: str | None = None
    nominated_node_name: str = ""
    conditions: tuple[PodCondition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    resources: GrantedResources | None = None
    allocated_resources: Quantities | None = None
