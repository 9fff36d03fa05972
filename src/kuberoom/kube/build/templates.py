"""A workload from one object that holds a pod template."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import located
from kuberoom.kube.build.hooks import read_hook
from kuberoom.kube.build.pod_status import claims_of
from kuberoom.kube.build.storage import read_claim
from kuberoom.kube.rules.admission import admit
from kuberoom.kube.rules.constraints import as_daemon, read_constraints, read_selector
from kuberoom.kube.rules.cron import parse_schedule
from kuberoom.kube.rules.pod_security import violations
from kuberoom.kube.rules.rollout import read_strategy, strategy_refusal
from kuberoom.kube.rules.unmodelled import unmodelled_job_features
from kuberoom.kube.rules.validation import bare_pod_refusals, template_refusals
from kuberoom.kube.schema import controllers as controller_schema
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.pod import PodShape
from kuberoom.model.policies import Policies
from kuberoom.model.storage import Claim
from kuberoom.model.workload import Batch, Behaviour, Origin, Workload, WorkloadKey

BEHAVIOURS: dict[str, Behaviour] = {
    "Deployment": "deployment",
    "StatefulSet": "statefulset",
    "DaemonSet": "daemonset",
    "Job": "job",
    "CronJob": "cronjob",
}
_POD_SPEC = "spec.template.spec."


def template_workload(
    origin: Origin,
    key: WorkloadKey,
    metadata: pod_schema.Metadata,
    template: pod_schema.PodTemplate,
    policies: Policies,
    field: str = _POD_SPEC,
) -> Workload:
    """One replica of the template, with no rollout. `field` is where errors say the spec is."""
    with located(origin, key, field):
        shape = admit(template.spec, key.namespace, policies)
    account = template.spec.service_account_name or template.spec.service_account
    shape = replace(shape, service_account=account, violations=violations(template))
    if not shape.refusals:
        spec, is_bare = template.spec, key.kind == "Pod"
        refused = bare_pod_refusals(spec, shape.sizing) if is_bare else template_refusals(spec)
        shape = replace(shape, refusals=tuple(refused))
    return Workload(
        key,
        "fixed",
        1,
        shape,
        pod_labels=template.metadata.labels,
        pod_annotations=template.metadata.annotations,
        labels=metadata.labels,
        annotations=metadata.annotations,
        hook=read_hook(metadata.annotations),
        claims=claims_of(template.spec),
        ephemeral_claims=_ephemeral_claims(origin, key, template.spec, field),
        grace_seconds=template.spec.termination_grace_period_seconds,
        origin=origin,
    )


def _ephemeral_claims(
    origin: Origin, key: WorkloadKey, spec: pod_schema.PodSpec, field: str
) -> dict[str, Claim]:
    templates = (v.ephemeral.volume_claim_template for v in spec.volumes if v.ephemeral)
    with located(origin, key, f"{field}volumes.ephemeral.volumeClaimTemplate.spec."):
        return {
            f"ephemeral-{number}": read_claim(template.metadata, template.spec)
            for number, template in enumerate(templates, 1)
        }


def controller_workload(
    origin: Origin,
    key: WorkloadKey,
    controller: schema.Controller,
    policies: Policies,
    field: str = _POD_SPEC,
) -> Workload:
    spec, behaviour = controller.spec, BEHAVIOURS.get(controller.kind, "fixed")
    workload = template_workload(origin, key, controller.metadata, spec.template, policies, field)
    deploys, daemon = behaviour == "deployment", behaviour == "daemonset"
    with located(origin, key, "spec.strategy." if deploys else "spec.updateStrategy."):
        strategy = read_strategy(behaviour, spec.strategy if deploys else spec.update_strategy)
    with located(origin, key, "spec.selector."):
        selector = read_selector(spec.selector)
    with located(origin, key, "spec.volumeClaimTemplates.spec."):
        templates = spec.volume_claim_templates
        claims = {one.metadata.name: read_claim(one.metadata, one.spec) for one in templates}
    shape = _daemon_shape(workload.pod, spec.template.spec) if daemon else workload.pod
    if refusal := strategy_refusal(behaviour, strategy):
        shape = replace(shape, refusals=(*shape.refusals, refusal))
    return replace(
        workload,
        behaviour=behaviour,
        replicas=1 if daemon or spec.replicas is None else spec.replicas,
        replicas_stated=daemon or spec.replicas is not None,
        pod=shape,
        selector=selector,
        strategy=strategy,
        cannot_create=any(
            (c.type, c.status) == ("ReplicaFailure", "True") for c in controller.status.conditions
        ),
        parallel=spec.pod_management_policy == "Parallel",
        claim_templates=claims,
        first_ordinal=spec.ordinals.start,
    )


def _daemon_shape(shape: PodShape, spec: pod_schema.PodSpec) -> PodShape:
    """The controller picks nodes by its template, so without what a RuntimeClass adds to a pod."""
    own = as_daemon(read_constraints(spec))
    added = tuple(r for r in shape.constraints.node_selector if r not in own.node_selector)
    return replace(shape, constraints=replace(own, runtime_selector=added))


def job_workload(
    origin: Origin, key: WorkloadKey, job: schema.Job, policies: Policies, field: str = _POD_SPEC
) -> Workload:
    workload = template_workload(origin, key, job.metadata, job.spec.template, policies, field)
    ended = any(
        c.type in {"Complete", "Failed"} and c.status == "True" for c in job.status.conditions
    )
    running = (
        0 if ended or job.status.completion_time else _parallel(job.spec, job.status.succeeded)
    )
    batch = Batch(suspended=job.spec.suspend, deadline=job.spec.active_deadline_seconds)
    shape = _job_shape(workload.pod, job.spec)
    return replace(workload, behaviour="job", replicas=running, batch=batch, pod=shape)


def _job_shape(shape: PodShape, job: controller_schema.JobSpec) -> PodShape:
    return replace(shape, not_modelled=(*shape.not_modelled, *unmodelled_job_features(job)))


def cron_job_workload(
    origin: Origin,
    key: WorkloadKey,
    cron_job: schema.CronJob,
    policies: Policies,
    history: Iterable[schema.Job] = (),
) -> Workload:
    spec, job = cron_job.spec, cron_job.spec.job_template.spec
    field = "spec.jobTemplate.spec.template.spec."
    workload = template_workload(origin, key, cron_job.metadata, job.template, policies, field)
    with located(origin, key, "spec.schedule: "):
        zone = parse_schedule(spec.schedule).zone
    with located(origin, key):
        if spec.concurrency_policy not in {"", "Allow", "Forbid", "Replace"}:
            raise InputError("spec.concurrencyPolicy: must be Allow, Forbid or Replace")
        durations = [seconds for run in history if (seconds := _duration(run.status))]
    batch = Batch(
        spec.schedule,
        spec.time_zone or zone,
        spec.concurrency_policy or "Allow",
        spec.suspend,
        job.active_deadline_seconds,
        tuple(sorted(durations)),
    )
    shape = _job_shape(workload.pod, job)
    return replace(
        workload, behaviour="cronjob", replicas=_parallel(job, 0), batch=batch, pod=shape
    )


def _parallel(job: controller_schema.JobSpec, succeeded: int) -> int:
    if job.suspend:
        return 0
    parallelism = 1 if job.parallelism is None else job.parallelism
    if job.completions is None:
        return parallelism
    return max(0, min(parallelism, job.completions - succeeded))


def _duration(status: controller_schema.JobStatus) -> int:
    """Seconds, at least one, or 0 for a run that has not completed."""
    if not (status.start_time and status.completion_time):
        return 0
    try:
        start, end = map(datetime.fromisoformat, (status.start_time, status.completion_time))
        return max(1, int((end - start).total_seconds()))
    except (ValueError, TypeError):
        raise InputError("one of its Jobs has a start or completion time that is no time") from None
