"""The derived lines that the input does not show in full."""

from kuberoom.analysis.budget.settings import AUTOSCALER, CRONJOBS, STEADY, SURGE
from kuberoom.model.cluster import Snapshot
from kuberoom.scenarios.unknowns import lacks_controllers

_EVERY_LINE = (STEADY, SURGE, AUTOSCALER, CRONJOBS)
_LINES_FROM = {
    "nodes": _EVERY_LINE,
    "pods": _EVERY_LINE,
    "deployments": (STEADY, SURGE, AUTOSCALER),
    "statefulsets": (STEADY, SURGE, AUTOSCALER),
    "daemonsets": (STEADY, SURGE),
    "replicasets": (STEADY,),
    "replicationcontrollers": (STEADY,),
    "horizontalpodautoscalers": (AUTOSCALER,),
    "scaledobjects": (AUTOSCALER,),
    "jobs": (CRONJOBS,),
    "cronjobs": (CRONJOBS,),
}


def incomplete_lines(snapshot: Snapshot) -> set[str]:
    if snapshot.coverage.pods_left_out:
        return set(_EVERY_LINE)
    refused = snapshot.coverage.refused & {unknown.finding.subject for unknown in snapshot.unknowns}
    lines = {line for resource in refused for line in _LINES_FROM.get(resource, ())}
    return lines.union(events_left_out(snapshot))


def events_left_out(snapshot: Snapshot) -> tuple[str, ...]:
    if not lacks_controllers(snapshot):
        return ()
    described = any(node.approximate for node in snapshot.nodes)
    return (SURGE, AUTOSCALER, CRONJOBS) if described else (AUTOSCALER, CRONJOBS)
