"""Readings from a few kubelets. They only sharpen an answer, so none of them is required."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from kuberoom.clients.kubernetes.connection import Connection
from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.threads import concurrently
from kuberoom.kube.build.listing import Scope, kubelets_to_ask
from kuberoom.kube.build.nodes import kubelet_reading, kubelet_settings
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.progress import Progress

STATISTICS, SETTINGS = "stats/summary", "configz"

_TIMEOUT_SECONDS = 3


def proxy_path(node: str, endpoint: str) -> str:
    return f"/api/v1/nodes/{quote(node, safe='')}/proxy/{endpoint}"


def ask_briefly(connection: Connection, node: str, endpoint: str) -> Any:
    """One short attempt, so that a kubelet that is down does not hold up the answer."""
    path = proxy_path(node, endpoint)
    return msgspec.json.decode(
        connection.request("GET", path, timeout=_TIMEOUT_SECONDS, attempts=1)
    )


def from_kubelets(
    connection: Connection, nodes: Sequence[schema.Node], scope: Scope, progress: Progress
) -> list[schema.ApiObject]:
    """What the first kubelet does not give, the rest are not asked for."""
    sample = kubelets_to_ask(nodes, scope)
    questions = [(name, STATISTICS) for name in sample]
    questions += [(name, SETTINGS) for name in sample[: scope.kubelets]]

    def ask(question: tuple[str, str]) -> schema.ApiObject | None:
        return _ask(connection, *question)

    trial = [question for question in questions if question[0] == sample[0]]
    answers = concurrently(ask, trial)
    served = {endpoint for (_, endpoint), answer in zip(trial, answers, strict=True) if answer}
    rest = [question for question in questions if question[1] in served and question not in trial]
    return list(filter(None, answers + concurrently(ask, rest, "Asking kubelets", progress)))


def _ask(connection: Connection, name: str, endpoint: str) -> schema.ApiObject | None:
    try:
        reply = ask_briefly(connection, name, endpoint)
        found = kubelet_settings(name, reply) if endpoint == SETTINGS else kubelet_reading(reply)
        named = replace(found, metadata=pod_schema.Metadata(name=name))
        # Decoding it again refuses figures that are not numbers.
        return msgspec.convert(msgspec.to_builtins(named), type(named))
    except (ClusterError, ValueError, LookupError, TypeError, AttributeError):
        return None
