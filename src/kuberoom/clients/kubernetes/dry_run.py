"""Asking the API server to admit a pod without storing it."""

from typing import Any, Literal, NamedTuple

import msgspec

from kuberoom.clients.kubernetes.connection import Connection
from kuberoom.clients.kubernetes.errors import ApiError
from kuberoom.clients.kubernetes.pages import list_path
from kuberoom.kube.schema import objects as schema
from kuberoom.model.workload import WorkloadKey

Failure = Literal["refused", "broken", "forbidden", "not-possible"]


class NotAdmitted(NamedTuple):
    """`reason` is in the server's own words."""

    failure: Failure
    reason: str


def dry_run(
    connection: Connection, namespace: str, pod: dict[str, Any]
) -> schema.Pod | NotAdmitted:
    try:
        reply = connection.request(
            "POST",
            list_path("pods", namespace),
            params={"dryRun": "All"},
            body=msgspec.json.encode(pod),
            attempts=2,
            repeatable=True,
        )
    except ApiError as error:
        return NotAdmitted(_failure(error), error.reason)
    try:
        return msgspec.json.decode(reply, type=schema.Pod)
    except msgspec.DecodeError:
        return NotAdmitted("not-possible", "the reply is no pod")


def _failure(error: ApiError) -> Failure:
    """Access control, quotas and policies all answer 403, and differ only in their words."""
    if error.status == 403 and 'cannot create resource "pods"' in error.reason:
        return "forbidden"
    if "exceeded quota" in error.reason:
        return "not-possible"  # The old pods may yet make room, which the simulator works out.
    if "denied the request" in error.reason:
        return "refused"
    if "failed calling webhook" in error.reason:
        return "broken"
    refused = error.status in {400, 403, 422} and "does not support dry run" not in error.reason
    return "refused" if refused else "not-possible"


def whole_controller(connection: Connection, key: WorkloadKey) -> Any:
    """With all its fields, or None. It is listed, since the reader's role has no `get`."""
    path = list_path(schema.resource_name(key.kind), key.namespace)
    params = {"fieldSelector": f"metadata.name={key.name}"}
    try:
        items = connection.get_json(path, params, msgspec.json.decode)["items"]
    except ApiError:
        return None
    return items[0] if items else None
