"""What nodes and containers use right now: from metrics-server, or else from the kubelets."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from kuberoom.clients.kubernetes.connection import Connection
from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.kubernetes.kubelets import STATISTICS, ask_briefly
from kuberoom.clients.threads import concurrently
from kuberoom.errors import InputError
from kuberoom.kube.build.nodes import used_in
from kuberoom.model.current_use import CurrentUse, UseKey
from kuberoom.model.progress import Progress
from kuberoom.model.resources import Resources

_METRICS = "/apis/metrics.k8s.io/v1beta1"
_UNUSABLE = (ClusterError, InputError, ValueError, LookupError, TypeError, AttributeError)
# If none of so many kubelets answers, the rest are not asked.
_TRIAL = 3

Reading = tuple[UseKey, Resources]


def current_use(
    connection: Connection, nodes: Sequence[str], progress: Progress, *, of_pods: bool
) -> CurrentUse:
    try:
        if readings := dict(_from_metrics_server(connection, of_pods)):
            return CurrentUse("metrics-server", readings)
    except _UNUSABLE:
        pass

    def ask(name: str) -> list[Reading]:
        try:
            return list(_from_summary(name, ask_briefly(connection, name, STATISTICS)))
        except _UNUSABLE:
            return []

    answers = concurrently(ask, nodes[:_TRIAL], "Asking kubelets", progress)
    if not any(answers):
        return CurrentUse(None, {})
    answers += concurrently(ask, nodes[_TRIAL:], "Asking kubelets", progress)
    return CurrentUse("kubelets", {key: used for answer in answers for key, used in answer})


def _from_metrics_server(connection: Connection, of_pods: bool) -> Iterator[Reading]:
    def items(resource: str) -> Any:
        return msgspec.json.decode(connection.get(f"{_METRICS}/{resource}", attempts=1))["items"]

    for node in items("nodes"):
        yield (node["metadata"]["name"],), Resources.parse(node["usage"])
    for pod in items("pods") if of_pods else ():
        namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
        for container in pod.get("containers") or ():
            yield (namespace, name, container["name"]), Resources.parse(container["usage"])


def _from_summary(node: str, summary: Any) -> Iterator[Reading]:
    yield (node,), Resources(dict(used_in(summary["node"])))
    for pod in summary.get("pods") or ():
        namespace, name = pod["podRef"]["namespace"], pod["podRef"]["name"]
        for container in pod.get("containers") or ():
            yield (namespace, name, container["name"]), Resources(dict(used_in(container)))
