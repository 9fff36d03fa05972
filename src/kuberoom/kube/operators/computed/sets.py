"""JobSet and LeaderWorkerSet, which multiply pod templates."""

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, as_count
from kuberoom.kube.operators.computed.reading import count, table, tables
from kuberoom.quantity import divide_up


def job_set(body: Plain, _: Catalog) -> Plain:
    """It is `staged` if a job waits for another to complete. Such a job is left out."""
    spec, parts, staged = table(body, "spec"), [], False
    if spec.get("suspend") or table(body, "status").get("terminalState"):
        return {"parts": []}
    for job in tables(spec, "replicatedJobs"):
        if any(other.get("status") == "Complete" for other in tables(job, "dependsOn")):
            staged = True
            continue
        own = table(job, "template.spec")
        parallel = count(own, "parallelism", 1)
        pods = min(parallel, count(own, "completions", parallel)) * count(job, "replicas", 1)
        parts.append({"name": job.get("name"), "replicas": pods, "template": own.get("template")})
    return {"parts": parts, "staged": staged}


def leader_worker_set(body: Plain, _: Catalog) -> Plain:
    """A group is a leader and its workers, and an update surges by whole groups."""
    spec = table(body, "spec")
    group, groups = table(spec, "leaderWorkerTemplate"), count(spec, "replicas", 1)
    update = table(spec, "rolloutStrategy.rollingUpdateConfiguration")

    def in_groups(field: str, default: int, *, up: bool) -> int:
        if not (stated := str(update.get(field))).endswith("%"):
            return count(update, field, default)
        share = as_count(stated[:-1], field) * groups
        return divide_up(share, 100) if up else share // 100

    surge = min(in_groups("maxSurge", 0, up=True), groups)
    down = in_groups("maxUnavailable", 1, up=False) or int(not surge)
    workers = table(group, "workerTemplate")
    roles = (
        ("leader", 1, table(group, "leaderTemplate") or workers),
        ("worker", count(group, "size", 1) - 1, workers),
    )
    parts = [
        {
            "name": name,
            "replicas": groups * each,
            "template": template,
            "update": {"maxSurge": surge * each, "maxUnavailable": down * each},
        }
        for name, each, template in roles
        if each > 0
    ]
    return {"parts": parts}
