"""Nodes with their kubelets' `/configz`, from a live cluster or from beside a dump."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from kuberoom.analysis.reserve.kubelet import Kubelet
from kuberoom.clients.kubernetes import Connection
from kuberoom.clients.kubernetes.pages import Page, list_items
from kuberoom.errors import InputError, KuberoomError
from kuberoom.formats.files import read_text
from kuberoom.formats.kubelet.config import (
    CONFIGZ_KEY,
    MAX_CONFIG_BYTES,
    configz_layer,
    read_documents,
)
from kuberoom.formats.objects import folder_files
from kuberoom.kube.schema.pod import Quantities
from kuberoom.model.cluster import Node
from kuberoom.model.resources import Resources

_AT_ONCE = 8
_CONFIGZ_FILE = re.compile(r"configz(?:-(.+))?\.json")


class _Metadata(Struct):
    name: str = ""
    labels: dict[str, str] = {}


class _Info(Struct, rename="camel"):
    boot_id: str = field(default="", name="bootID")
    machine_id: str = field(default="", name="machineID")
    kubelet_version: str = ""
    kernel_version: str = ""
    os_image: str = ""
    architecture: str = ""


class _Status(Struct, rename="camel"):
    capacity: Quantities = {}
    allocatable: Quantities = {}
    conditions: list[dict[str, Any]] = []
    node_info: _Info = field(default_factory=_Info)


class _Spec(Struct):
    provider_id: str = field(default="", name="providerID")


class _Node(Struct):
    metadata: _Metadata
    spec: _Spec = field(default_factory=_Spec)
    status: _Status = field(default_factory=_Status)


def proxy_path(node: str, endpoint: str) -> str:
    return f"/api/v1/nodes/{quote(node, safe='')}/proxy/{endpoint}"


def list_kubelets(connection: Connection) -> list[Kubelet]:
    decode = msgspec.json.Decoder(Page[_Node]).decode
    return [_kubelet(item) for item in list_items(connection, "/api/v1/nodes", decode)]


def _kubelet(item: _Node) -> Kubelet:
    status, info = item.status, item.status.node_info
    node = Node(
        item.metadata.name,
        Resources.parse(status.allocatable),
        Resources.parse(status.capacity) or None,
        item.metadata.labels,
        ready=all(c.get("status") == "True" for c in status.conditions if c.get("type") == "Ready"),
        boot_id=info.boot_id,
        kubelet_version=info.kubelet_version,
    )
    traits = item.spec.provider_id, info.os_image, info.kernel_version, info.architecture
    return Kubelet(node, *traits, machine_id=info.machine_id)


def with_live_configz(connection: Connection, kubelets: Sequence[Kubelet]) -> list[Kubelet]:
    def read(kubelet: Kubelet) -> Kubelet:
        try:
            path = proxy_path(kubelet.node.name, "configz")
            reply = connection.get_json(path, {}, msgspec.json.decode)
            configz_layer(reply, "the reply")
        except KuberoomError as error:
            return replace(kubelet, problem=str(error).rstrip("."))
        # These headers can hold a credential, and the rest goes into a record.
        reply[CONFIGZ_KEY].pop("staticPodURLHeader", None)
        return replace(kubelet, configz=reply[CONFIGZ_KEY])

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(read, kubelets))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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
