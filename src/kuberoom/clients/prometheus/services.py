"""Reaching Prometheus through the API server's service proxy, and finding it there."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from kuberoom.clients.kubernetes import Connection, ForbiddenError
from kuberoom.clients.kubernetes.pages import Page, list_items, list_path
from kuberoom.clients.prometheus.access import header_secrets
from kuberoom.clients.prometheus.client import Client, PrometheusError
from kuberoom.clients.prometheus.promql import CPU
from kuberoom.errors import InputError
from kuberoom.model.report import some

_SERVICE = re.compile(
    r"(?P<namespace>[a-z0-9-]+)/(?P<name>(?:https?:)?[a-z0-9-]+)(?::(?P<port>[a-z0-9-]+))?"
    r"(?P<path>(?:/[\w:-]+)*)/?"
)
# By preference, as long-term stores hold the most: a name, its usual port, and its path.
_STORES = (
    ("thanos-query", 9090, ""),
    ("mimir-query-frontend", 8080, "/prometheus"),
    ("vmselect", 8481, "/select/0/prometheus"),
    ("vmsingle|victoria-metrics-single", 8428, ""),
    ("prometheus", 9090, ""),
)
_COMPANIONS = re.compile(
    "alertmanager|operator$|exporter|adapter|pushgateway|state-metrics|grafana|kubelet|coredns"
    "|-kube-(?:etcd|proxy|scheduler|controller-manager)$"
)
_MOST_TRIED = 6


class _Port(Struct):
    port: int
    name: str = ""


class _Spec(Struct):
    ports: list[_Port] = []


class _Metadata(Struct):
    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = {}


class _Service(Struct):
    metadata: _Metadata
    spec: _Spec

    def port(self, usual: int) -> int:
        def rank(port: _Port) -> tuple[bool, bool]:
            return port.port != usual, not port.name.startswith(("web", "http"))

        return min(self.spec.ports, key=rank, default=_Port(usual)).port


def service_client(connection: Connection, service: str, headers: dict[str, str]) -> Client:
    match = _SERVICE.fullmatch(service)
    if match is None:
        raise InputError(
            f"--prometheus-service: {service!r} is not NAMESPACE/NAME[:PORT][/PATH]; "
            "try monitoring/prometheus:9090"
        )
    namespace, name, port, path = match.groups()
    services = list_path("services", namespace)
    if port is None:
        decode = msgspec.json.Decoder(_Service).decode
        port = connection.get_json(f"{services}/{name.rpartition(':')[2]}", {}, decode).port(9090)
    return Client(
        connection,
        f"service {namespace}/{name}:{port}{path}",
        prefix=f"{services}/{name}:{port}/proxy{path}",
        headers=lambda: headers,
        secrets=header_secrets(headers),
    )


def discover(connection: Connection, headers: dict[str, str], now: int) -> Client:
    """The first likely Service that holds container metrics."""
    advice = "name it with --prometheus-service or --prometheus-url"
    try:
        candidates = [name for _, name in sorted(_candidates(connection))][:_MOST_TRIED]
    except ForbiddenError:
        raise InputError(f"finding Prometheus needs the right to list services; {advice}") from None
    causes = []
    for candidate in candidates:
        client = service_client(connection, candidate, headers)
        try:
            if client.instant(f"count({CPU})", now):
                return client
            causes.append(f"{candidate} has no {CPU}")
        except PrometheusError as error:
            causes.append(str(error))
    tried = some(causes) or "no Service has its name or label"
    raise InputError(f"{connection}: found no Prometheus to read usage from ({tried}); {advice}")


def _candidates(connection: Connection) -> Iterator[tuple[int, str]]:
    decode = msgspec.json.Decoder(Page[_Service]).decode
    for service in list_items(connection, list_path("services"), decode):
        name, labels = service.metadata.name, service.metadata.labels
        names = (name, labels.get("app.kubernetes.io/name", ""), labels.get("app", ""))
        if not _COMPANIONS.search(name):
            for rank, (pattern, port, path) in enumerate(_STORES):
                if any(re.search(pattern, text) for text in names):
                    yield rank, f"{service.metadata.namespace}/{name}:{service.port(port)}{path}"
                    break
