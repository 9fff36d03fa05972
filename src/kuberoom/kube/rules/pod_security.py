"""The Pod Security Standards, as the admission plugin of Kubernetes 1.34 enforces them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.constraints import Labels
from kuberoom.model.pod import Violation

_ENFORCE = "pod-security.kubernetes.io/enforce"
_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
_LATEST = 1000
_PROFILES = {"RuntimeDefault", "Localhost"}
_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
# What is allowed, and from which minor version of the standard.
_SE_LINUX_TYPES = {
    **dict.fromkeys(("", "container_t", "container_init_t", "container_kvm_t"), 0),
    "container_engine_t": 31,
}
_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}
_NO_CONTEXT = pod_schema.ContainerSecurityContext()
_NO_POD_CONTEXT = pod_schema.PodSecurityContext()
_direct_sources = attrgetter(*set(pod_schema.DirectVolume.__struct_fields__) - {"host_path"})


class _Pod(NamedTuple):
    """What the standards look at. Most workloads are alike in this, and are judged once."""

    own: pod_schema.PodSecurityContext
    containers: tuple[pod_schema.ContainerSecurityContext, ...]
    app_armor: tuple[str, ...]
    host_network: bool
    host_pid: bool
    host_ipc: bool
    host_port: bool
    host_path: bool
    direct_volume: bool
    on_windows: bool


def violations(template: pod_schema.PodTemplate) -> tuple[Violation, ...]:
    """All that any level, at any version, would hold against the pod."""
    spec, annotations = template.spec, template.metadata.annotations
    containers = spec.init_containers + spec.containers
    pod = _Pod(
        spec.security_context or _NO_POD_CONTEXT,
        tuple(c.security_context or _NO_CONTEXT for c in containers),
        tuple(text for key, text in annotations.items() if key.startswith(_APP_ARMOR)),
        spec.host_network,
        spec.host_pid,
        spec.host_ipc,
        any(port.host_port for c in containers for port in c.ports),
        any(volume.host_path for volume in spec.volumes),
        any(map(any, map(_direct_sources, spec.volumes))),
        spec.os is not None and spec.os.name == "windows",
    )
    return _judged(pod)


@lru_cache(maxsize=4096)
def _judged(pod: _Pod) -> tuple[Violation, ...]:
    return tuple(dict.fromkeys((*_baseline(pod), *_restricted(pod))))


def enforced(found: Iterable[Violation], namespace_labels: Labels) -> tuple[str, list[str]]:
    """The namespace's level, and what it forbids. A label that is no level means restricted."""
    level = namespace_labels.get(_ENFORCE, "privileged")
    if level == "privileged":
        return level, []
    pinned = re.fullmatch(r"v1\.([0-9]{1,3})", namespace_labels.get(f"{_ENFORCE}-version", ""))
    minor = int(pinned[1]) if pinned else _LATEST
    applying = (v for v in found if v.since <= minor and (v.until is None or minor < v.until))
    level = level if level == "baseline" else "restricted"
    return level, [v.what for v in applying if v.level in {"baseline", level}]


def _baseline(pod: _Pod) -> Iterator[Violation]:
    own, containers, armor = pod.own, pod.containers, pod.app_armor
    contexts = [own, *containers]
    se_linux = [c.se_linux_options for c in contexts if c.se_linux_options]
    found = {
        "hostNetwork": pod.host_network,
        "hostPID": pod.host_pid,
        "hostIPC": pod.host_ipc,
        "a hostPort": pod.host_port,
        "a hostPath volume": pod.host_path,
        "a privileged container": any(c.privileged for c in containers),
        "hostProcess": any(c.windows_options and c.windows_options.host_process for c in contexts),
        "an unmasked /proc": any(map(_unmasks_proc, containers)),
        "an unconfined AppArmor profile": any(_is_unconfined(c.app_armor_profile) for c in contexts)
        or any(v not in {"", "runtime/default"} and not v.startswith("localhost/") for v in armor),
        "an SELinux user or role": any(options.user or options.role for options in se_linux),
    }
    yield from (Violation("baseline", what) for what, is_so in found.items() if is_so)
    if any(_is_unconfined(c.seccomp_profile) for c in contexts):
        yield Violation("baseline", "an unconfined seccomp profile", since=19)
    for name in (name for c in containers for name in c.capabilities.add):
        if name not in _CAPABILITIES:
            yield Violation("baseline", f"the capability {name}")
    for noun, names, allowed in (
        ("SELinux type", (options.type for options in se_linux), _SE_LINUX_TYPES),
        ("sysctl", (sysctl.name for sysctl in own.sysctls), _SYSCTLS),
    ):
        for name in names:
            if allowed.get(name) != 0:
                yield Violation("baseline", f"the {noun} {name}", until=allowed.get(name))


def _restricted(pod: _Pod) -> Iterator[Violation]:
    own, containers = pod.own, pod.containers
    as_root = own.run_as_non_root is False or not all(
        own.run_as_non_root if c.run_as_non_root is None else c.run_as_non_root for c in containers
    )
    # Each with the minor version of the standard that brought it.
    anywhere = {
        ("a volume that is neither a claim nor a CSI or built-in source", 0): pod.direct_volume,
        ("a container without runAsNonRoot: true", 0): as_root,
        ("runAsUser: 0", 23): any(c.run_as_user == 0 for c in (own, *containers)),
    }
    on_linux = {
        ("a container without allowPrivilegeEscalation: false", 8): any(
            c.allow_privilege_escalation is not False for c in containers
        ),
        ("a container without a seccompProfile", 19): not own.seccomp_profile
        and not all(c.seccomp_profile for c in containers),
        ("a container that does not drop ALL capabilities", 22): any(
            "ALL" not in c.capabilities.drop for c in containers
        ),
        ("a capability other than NET_BIND_SERVICE", 22): any(
            set(c.capabilities.add) - {"NET_BIND_SERVICE"} for c in containers
        ),
    }
    exempt_from = 25 if pod.on_windows else None
    for checks, until in ((anywhere, None), (on_linux, exempt_from)):
        yield from (Violation("restricted", *check, until) for check in checks if checks[check])


def _is_unconfined(profile: pod_schema.Profile | None) -> bool:
    return profile is not None and profile.type not in _PROFILES


def _unmasks_proc(context: pod_schema.ContainerSecurityContext) -> bool:
    return context.proc_mount not in {"", "Default"}
