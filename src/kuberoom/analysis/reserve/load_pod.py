"""The pods that put a node under load, and how to tell what state they are in."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from kuberoom.model.resources import Resources
from kuberoom.quantity import MI, divide_up, format_quantity

RUN_LABEL = "kuberoom-load"
DEFAULT_SIZE = Resources(cpu=1000, memory=512 * MI)

Template = Mapping[str, Any]
"""A pod's `metadata` and `spec`."""

_NOBODY = 65534
_SHELL_MEMORY = 64 * MI
_HOPELESS = {
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "CreateContainerConfigError",
}
# The pod sees the kernel's own meminfo even where its node is shown a capped one.
_SCRIPT = """\
set -e
trap 'exit 0' TERM
dd if=/dev/zero of=/hold/memory bs=1048576 count={mebibytes}
i=0; while [ $i -lt {spinners} ]; do (while :; do :; done) & i=$((i + 1)); done
while :; do
  i=0; while [ $i -lt 50 ]; do echo "load: a line for the runtime to store"; i=$((i + 1)); done
  while read -r line; do case $line in Mem*) echo "$line";; esac; done < /proc/meminfo
  sleep 1
done
"""


def built_in_template(image: str, size: Resources) -> Template:
    """A pod that holds memory, spins CPUs and logs. The image needs sh, dd and sleep."""
    mebibytes, spinners = divide_up(size.memory, MI), divide_up(size.cpu, 1000)
    memory = format_quantity("memory", mebibytes * MI + _SHELL_MEMORY)
    container = {
        "name": "load",
        "image": image,
        "command": ["sh", "-c", _SCRIPT.format(mebibytes=mebibytes, spinners=spinners)],
        "resources": {
            "requests": {"cpu": "10m", "memory": memory},
            "limits": {"cpu": format_quantity("cpu", max(size.cpu, 100)), "memory": memory},
        },
        "volumeMounts": [{"name": "hold", "mountPath": "/hold"}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "spec": {
            "containers": [container],
            "volumes": [{"name": "hold", "emptyDir": {"medium": "Memory"}}],
            "tolerations": [{"operator": "Exists"}],
            "automountServiceAccountToken": False,
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": _NOBODY,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        }
    }


def load_pod(template: Template, name: str, run: str, node: str, lifetime: int) -> dict[str, Any]:
    """It has no owner and only our label, so nothing adopts it, replaces it or sends it traffic.

    The kubelet ends it after `lifetime` seconds, even if we are no longer there to remove it.
    """
    annotations = (template.get("metadata") or {}).get("annotations") or {}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {RUN_LABEL: run}, "annotations": annotations},
        "spec": {
            **template["spec"],
            "nodeName": node,
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "activeDeadlineSeconds": lifetime,
        },
    }


class PodState(NamedTuple):
    """`detail` is the time at which a running pod started, and otherwise the reason."""

    state: Literal["starting", "running", "finished", "failed"]
    detail: str = ""


def pod_state(pod: Mapping[str, Any]) -> PodState:
    status = pod.get("status") or {}
    containers = [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]
    states = [container.get("state") or {} for container in containers]
    waiting = [state["waiting"] for state in states if "waiting" in state]
    failed = [s["terminated"] for s in states if s.get("terminated", {}).get("exitCode")]
    hopeless = [reason for reason in waiting if reason.get("reason") in _HOPELESS]
    if status.get("phase") == "Failed" or hopeless or failed:
        return PodState("failed", _reason([*hopeless, *failed, status][0]))
    if status.get("phase") == "Succeeded":
        return PodState("finished")
    started = [state["running"].get("startedAt", "") for state in states if "running" in state]
    if status.get("phase") == "Running" and started and not waiting:
        return PodState("running", max(started))
    return PodState("starting", _reason(waiting[0]) if waiting else "Pending")


def _reason(cause: Mapping[str, Any]) -> str:
    code = f"exit code {cause['exitCode']}" if "exitCode" in cause else None
    return ": ".join(filter(None, (cause.get("reason"), cause.get("message") or code)))
