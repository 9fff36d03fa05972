"""Nodes with their kubelets' `/configz`, from a live cluster or from beside a dump."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import field
from msgspec.structs import replace

from kuberoom.analysis.reserve.kubelet import Kubelet
from kuberoom.clients.kubernetes import Connection
from kuberoom.clients.kubernetes.kubelets import SETTINGS, proxy_path
from kuberoom.clients.kubernetes.pages import Page, list_items, list_path
from kuberoom.clients.threads import concurrently
from kuberoom.errors import InputError, KuberoomError
from kuberoom.formats.files import read_text
from kuberoom.formats.folders import folder_files
from kuberoom.formats.kubelet.config import (
    CONFIGZ_KEY,
    MAX_CONFIG_BYTES,
    configz_layer,
    read_documents,
)
from kuberoom.kube.build.nodes import read_node
from kuberoom.kube.schema import node as node_schema
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Node
from kuberoom.model.progress import Progress
from kuberoom.model.workload import Origin

_CONFIGZ_FILE = re.compile(r"configz(?:-(.+))?\.json")


# These add what tells one platform from another. The common schema, and so a snapshot, lacks it.
class _Info(node_schema.NodeInfo, frozen=True):
    machine_id: str = field(default="", name="machineID")
    kernel_version: str = ""
    os_image: str = ""
    architecture: str = ""


class _Status(node_schema.NodeStatus, frozen=True):
    node_info: _Info = _Info()


class _Spec(node_schema.NodeSpec, frozen=True):
    provider_id: str = field(default="", name="providerID")


class _Node(schema.Node, frozen=True, tag="Node"):
    spec: _Spec = _Spec()
    status: _Status = _Status()


def list_kubelets(connection: Connection) -> list[Kubelet]:
    decode, origin = msgspec.json.Decoder(Page[_Node]).decode, Origin(str(connection))
    return [_kubelet(origin, item) for item in list_items(connection, list_path("nodes"), decode)]


def _kubelet(origin: Origin, item: _Node) -> Kubelet:
    info = item.status.node_info
    traits = item.spec.provider_id, info.os_image, info.kernel_version, info.architecture
    return Kubelet(read_node(origin, item), *traits, machine_id=info.machine_id)


def with_live_configz(
    connection: Connection, kubelets: Sequence[Kubelet], progress: Progress
) -> list[Kubelet]:
    def read(kubelet: Kubelet) -> Kubelet:
        try:
            path = proxy_path(kubelet.node.name, SETTINGS)
            reply = connection.get_json(path, {}, msgspec.json.decode)
            configz_layer(reply, "the reply")
        except KuberoomError as error:
            return replace(kubelet, problem=str(error).rstrip("."))
        # These headers can hold a credential, and the rest goes into a record.
        reply[CONFIGZ_KEY].pop("staticPodURLHeader", None)
        return replace(kubelet, configz=reply[CONFIGZ_KEY])

    return concurrently(read, kubelets, "Asking kubelets for their settings", progress)


def with_saved_configz(paths: Sequence[str], nodes: Sequence[Node], alone: bool) -> list[Kubelet]:
    """Files are named configz-NODE.json; plain configz.json serves a node that is `alone`."""
    files = dict(_configz_files(paths))
    kubelets = []
    for node in nodes:
        file = files.get(node.name, files.get("") if alone else None)
        if file is None and node.kubelet_config:
            configz_layer({CONFIGZ_KEY: node.kubelet_config}, f"the saved /configz of {node.name}")
            kubelets.append(Kubelet(node, configz=dict(node.kubelet_config)))
            continue
        if file is None:
            kubelets.append(Kubelet(node, problem="the dump does not hold it"))
            continue
        documents = read_documents(read_text(file, MAX_CONFIG_BYTES), str(file))
        if not documents:
            raise InputError(f"{file}: it is empty")
        configz_layer(documents[0].value, str(file))
        kubelets.append(Kubelet(node, configz=documents[0].value[CONFIGZ_KEY]))
    return kubelets


def _configz_files(paths: Sequence[str]) -> Iterator[tuple[str, Path]]:
    for path in map(Path, paths):
        for file in folder_files(path) if path.is_dir() else [path]:
            if match := _CONFIGZ_FILE.fullmatch(file.name):
                yield match[1] or "", file
