"""The Flink Kubernetes Operator: the JobManagers and TaskManagers of a FlinkDeployment."""

import itertools
from collections.abc import Iterator
from typing import Any

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, Unknowable
from kuberoom.kube.operators.computed.reading import (
    count,
    first,
    jvm_mebibytes,
    table,
    tables,
    with_container,
)
from kuberoom.quantity import divide_up


def deployment(body: Plain, _: Catalog) -> Plain:
    """A native session starts TaskManagers `on_demand`, for jobs that come later."""
    spec = table(body, "spec")
    job, conf = table(spec, "job"), dict(_flat(table(spec, "flinkConfiguration")))
    if job.get("state") == "suspended":
        return {"parts": []}
    slots = max(count(conf, "taskmanager.numberOfTaskSlots", 1), 1)
    managers = count(table(spec, "jobManager"), "replicas", 1)
    parts = [_part(spec, conf, "jobManager", 1) | {"replicas": managers}]
    if not job and spec.get("mode") != "standalone":
        return {"parts": parts, "on_demand": True}
    parallelism = count(job, "parallelism", 0) or count(conf, "parallelism.default", 1)
    workers = count(table(spec, "taskManager"), "replicas", 0) or divide_up(parallelism, slots)
    scales = any(
        k.endswith("job.autoscaler.enabled") and str(v).lower() == "true" for k, v in conf.items()
    )
    counts = {"replicas": workers, "max": 0 if scales else None}
    return {"parts": [*parts, _part(spec, conf, "taskManager", slots) | counts]}


def _flat(conf: Plain, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in conf.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _part(spec: Plain, conf: Plain, role: str, default_cpu: int) -> Plain:
    own, name = table(spec, role), role.lower()
    requests, limits = (dict(table(own, f"resources.{side}")) for side in ("requests", "limits"))
    old = {} if requests or limits else table(own, "resource")
    if "cpu" not in requests | limits:
        settings = (conf.get(f"kubernetes.{name}.cpu{end}") for end in (".amount", ""))
        limits["cpu"] = first(old.get("cpu"), *settings, default_cpu)
    if "memory" not in requests | limits:
        size = first(old.get("memory"), conf.get(f"{name}.memory.process.size"))
        if size is None:
            raise Unknowable(f"it states no memory for its {role}")
        limits["memory"] = f"{jvm_mebibytes(size, f'{role}.resource.memory', bare_unit=1)}Mi"
    if storage := old.get("ephemeralStorage"):
        limits["ephemeral-storage"] = storage
    template = _overlaid(table(spec, "podTemplate"), table(own, "podTemplate"))
    main: Plain = {"name": "flink-main-container"}
    for container in tables(table(template, "spec"), "containers"):
        main = container if container.get("name") == main["name"] else main
    # The template keeps its other resources, such as GPUs.
    sizes = {
        side: {
            k: v for k, v in table(main, f"resources.{side}").items() if k not in {"cpu", "memory"}
        }
        | stated
        for side, stated in (("requests", requests), ("limits", limits))
    }
    return {"name": name, "template": with_container(template, main | {"resources": sizes})}


def _overlaid(base: Any, over: Any) -> Any:
    """The operator merges lists by position."""
    if isinstance(base, dict) and isinstance(over, dict):
        return {key: _overlaid(base.get(key), over.get(key)) for key in base | over}
    if isinstance(base, list) and isinstance(over, list):
        return list(itertools.starmap(_overlaid, itertools.zip_longest(base, over)))
    return base if over is None else over
