"""The parts of the objects that make pods from a template."""

from kuberoom.kube.schema.pod import (
    ClaimTemplate,
    Condition,
    Count,
    CountOrPercent,
    LabelSelector,
    Part,
    PodTemplate,
)


class RollingUpdate(Part, frozen=True):
    max_surge: CountOrPercent | None = None
    max_unavailable: CountOrPercent | None = None
    partition: Count = 0


class Strategy(Part, frozen=True):
    type: str = ""
    rolling_update: RollingUpdate = RollingUpdate()


class Ordinals(Part, frozen=True):
    start: Count = 0


class ControllerSpec(Part, frozen=True):
    replicas: Count | None = None
    selector: LabelSelector | None = None
    template: PodTemplate = PodTemplate()
    strategy: Strategy = Strategy()
    update_strategy: Strategy = Strategy()
    pod_management_policy: str = ""
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()
    ordinals: Ordinals = Ordinals()


class ControllerStatus(Part, frozen=True):
    replicas: int = 0
    updated_replicas: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    conditions: tuple[Condition, ...] = ()


class JobSpec(Part, frozen=True):
    template: PodTemplate = PodTemplate()
    parallelism: Count | None = None
    completions: Count | None = None
    managed_by: str = ""
    suspend: bool = False
    active_deadline_seconds: int | None = None


class JobStatus(Part, frozen=True):
    succeeded: int = 0
    start_time: str | None = None
    completion_time: str | None = None
    conditions: tuple[Condition, ...] = ()


class JobTemplate(Part, frozen=True):
    spec: JobSpec = JobSpec()


class CronJobSpec(Part, frozen=True):
    schedule: str = ""
    time_zone: str = ""
    concurrency_policy: str = "Allow"
    suspend: bool = False
    job_template: JobTemplate = JobTemplate()
