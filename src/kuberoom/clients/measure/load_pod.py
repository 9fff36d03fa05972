"""The load pods: the one thing that kuberoom creates on a cluster, and always removes."""

import contextlib
import secrets
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from kuberoom.analysis.reserve.kubelet import MachineMemory, parse_meminfo
from kuberoom.analysis.reserve.load_pod import RUN_LABEL, PodState, Template, load_pod, pod_state
from kuberoom.clients.kubernetes import Connection
from kuberoom.clients.kubernetes.pages import list_path
from kuberoom.errors import InputError, KuberoomError
from kuberoom.formats.files import PathLike, display_name, read_text
from kuberoom.formats.kubelet.config import MAX_CONFIG_BYTES, read_documents

MAX_PODS_PER_NODE = 250
REMOVAL_SECONDS = 90

_RETRY_SECONDS = 0.5
_ADMISSION_SECONDS = 2
_WORKLOADS = {"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job"}
_STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class _PodList(msgspec.Struct):
    items: list[dict[str, Any]]


_POD_LIST = msgspec.json.Decoder(_PodList)


def read_load_manifest(path: PathLike) -> list[Template]:
    """One template for each pod that the manifest's Pods and workloads would run."""
    name, templates = display_name(path), []
    for value, line in read_documents(read_text(path, MAX_CONFIG_BYTES), name):
        listed = isinstance(value, dict) and isinstance(value.get("items"), list)
        for item in value["items"] if listed else [value]:
            templates += _templates(item, f"{name}:{line}")
    if not 0 < len(templates) <= MAX_PODS_PER_NODE:
        raise InputError(f"{name}: the load must be 1 to {MAX_PODS_PER_NODE} pods")
    return templates


def _templates(item: Any, place: str) -> list[Template]:
    match item:
        case {"kind": "Pod", "spec": dict()}:
            template, count = item, 1
        case {"kind": str(kind), "spec": {"template": {"spec": dict()}} as spec} if (
            kind in _WORKLOADS
        ):
            template, count = spec["template"], spec.get("replicas", spec.get("parallelism", 1))
        case _:
            raise InputError(
                f"{place}: the load may hold only Pods, Deployments, StatefulSets, DaemonSets and "
                "Jobs, each with a pod spec; create anything else that they need beforehand"
            )
    if type(count) is not int or not 0 <= count <= MAX_PODS_PER_NODE:
        raise InputError(f"{place}: the load must be 1 to {MAX_PODS_PER_NODE} pods, not {count!r}")
    if not isinstance(template.get("metadata") or {}, dict):
        raise InputError(f"{place}: metadata is not a map")
    return [template] * count


@contextlib.contextmanager
def handling_stop_signals(handler: Any) -> Iterator[None]:
    """Give Ctrl-C, SIGTERM and a closed terminal this handler, unless they are being ignored."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


class LoadPods:
    """Every template once on every node. They are found by label, so a lost reply orphans none."""

    def __init__(
        self,
        connection: Connection,
        namespace: str,
        templates: Sequence[Template],
        nodes: Sequence[str],
        lifetime: int,
    ) -> None:
        self._connection = connection
        self._namespace = namespace
        self._path = list_path("pods", namespace)
        self._run = secrets.token_hex(4)
        self._pods = {
            (name := f"{RUN_LABEL}-{self._run}-{n}-{t}"): load_pod(
                template, name, self._run, node, lifetime
            )
            for n, node in enumerate(nodes)
            for t, template in enumerate(templates)
        }
        self._requested = self._unanswered = False

    def rehearse(self) -> None:
        """Meet a refusal now, and not after the idle phase. A dry run stores nothing."""
        self._listed()
        for pod in self._pods.values():
            self._create(pod, {"dryRun": "All"})

    def start(self) -> None:
        self._requested = self._unanswered = True
        for pod in self._pods.values():
            self._create(pod, {})
        self._unanswered = False

    def _create(self, pod: dict[str, Any], params: dict[str, str]) -> None:
        self._connection.request("POST", self._path, params=params, body=msgspec.json.encode(pod))

    def _listed(self) -> dict[str, dict[str, Any]]:
        params = {"labelSelector": f"{RUN_LABEL}={self._run}"}
        listed = self._connection.get_json(self._path, params, _POD_LIST.decode)
        return {pod["metadata"]["name"]: pod for pod in listed.items}

    def states(self) -> dict[str, list[PodState]]:
        """The state of each node's pods."""
        listed = self._listed()
        states: dict[str, list[PodState]] = {}
        for name, pod in self._pods.items():
            state = pod_state(listed[name]) if name in listed else PodState("failed", "it is gone")
            states.setdefault(pod["spec"]["nodeName"], []).append(state)
        return states

    def machine_memory(self, node: str) -> MachineMemory | None:
        """What the built-in pod on this node last logged of its machine's memory."""
        name = next(name for name, pod in self._pods.items() if pod["spec"]["nodeName"] == node)
        try:
            log = self._connection.get(f"{self._path}/{name}/log", {"tailLines": "120"})
        except KuberoomError:
            return None
        return parse_meminfo(log.decode(errors="replace"))

    def remove(self) -> None:
        """Delete the pods and wait until they are gone, through an outage if need be."""
        deadline, cause = time.monotonic() + REMOVAL_SECONDS, "they are still terminating"
        if self._unanswered:
            # A request that was cut short may still be on its way through admission.
            time.sleep(_ADMISSION_SECONDS)
        while self._requested:
            try:
                if not (left := self._listed()):
                    return
                for name, pod in left.items():
                    if not pod["metadata"].get("deletionTimestamp"):
                        self._connection.request("DELETE", f"{self._path}/{name}")
            except KuberoomError as error:
                cause = str(error)
            if time.monotonic() > deadline:
                raise KuberoomError(
                    f"the load pods could not be removed: {cause}\nThey stop by themselves at "
                    "their deadline. Remove them with: "
                    f"kubectl delete pods -n {self._namespace} -l {RUN_LABEL}={self._run}"
                )
            time.sleep(_RETRY_SECONDS)
