"""The catalog's pods, with each distinct spec costed once."""

from collections.abc import Iterator

from kuberoom.kube.build.catalog import Catalog, PodEntry, located
from kuberoom.kube.build.pod_status import resized_requests
from kuberoom.kube.rules.admission import stored_shape
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.resources import Resources
from kuberoom.model.workload import WorkloadKey


def read_pods(catalog: Catalog) -> Iterator[tuple[Pod, PodEntry]]:
    # The catalog keeps one object for each distinct spec and resize, so identity is equality.
    shapes: dict[int, PodShape] = {}
    resized: dict[tuple[int, int], Resources] = {}
    for (namespace, name), entry in catalog.pods.items():
        shape = shapes.get(id(entry.spec))
        if shape is None:
            with located(entry.origin, WorkloadKey("Pod", namespace, name), "spec."):
                shape = shapes[id(entry.spec)] = stored_shape(entry.spec)
        requests = shape.resources.requests
        if entry.resize and entry.node:
            pair = id(shape), id(entry.resize)
            if pair not in resized:
                with located(entry.origin, WorkloadKey("Pod", namespace, name), "status."):
                    resized[pair] = resized_requests(shape, entry.resize)
            requests = resized[pair]
        pod = Pod(
            namespace,
            name,
            entry.metadata.labels,
            shape,
            requests,
            entry.node,
            entry.phase,
            entry.created,
            entry.deleted,
            entry.claims,
            entry.troubles,
            entry.started,
            entry.nominated,
            entry.ready,
            entry.unschedulable,
        )
        yield pod, entry
