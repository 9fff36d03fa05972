"""Pods, namespace labels, and whether Pod Security admits them. A lab test holds these to it."""

from tests.support.objects import container

ENFORCE = "pod-security.kubernetes.io/enforce"
BASELINE, RESTRICTED = {ENFORCE: "baseline"}, {ENFORCE: "restricted"}
LOCKED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
NON_ROOT = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}


def spec(own=None, app=None, **fields):
    main = container("100m", securityContext=app or {})
    return {"containers": [main], "securityContext": own or {}, **fields}


def pinned(labels, version):
    return labels | {f"{ENFORCE}-version": version}


def adding(name):
    return LOCKED | {"capabilities": {"drop": ["ALL"], "add": [name]}}


NFS = [{"name": "v", "nfs": {"server": "files", "path": "/"}}]
RMEM = {"sysctls": [{"name": "net.ipv4.tcp_rmem", "value": "1"}]}
PORT = container(ports=[{"containerPort": 80, "hostPort": 80}], name="init")
CASES = {
    "plain": (spec(), BASELINE, True),
    "plain-restricted": (spec(), RESTRICTED, False),
    "only-warned": (spec(hostPID=True), {"pod-security.kubernetes.io/warn": "baseline"}, True),
    "host-ipc": (spec(hostIPC=True), BASELINE, False),
    "init-host-port": (spec(initContainers=[PORT]), BASELINE, False),
    "host-path": (spec(volumes=[{"name": "v", "hostPath": {"path": "/"}}]), BASELINE, False),
    "privileged": (spec(app={"privileged": True}), BASELINE, False),
    "net-admin": (spec(app=adding("NET_ADMIN")), BASELINE, False),
    "chown": (spec(app=adding("CHOWN")), BASELINE, True),
    "chown-restricted": (spec(NON_ROOT, adding("CHOWN")), RESTRICTED, False),
    "bind-restricted": (spec(NON_ROOT, adding("NET_BIND_SERVICE")), RESTRICTED, True),
    "unconfined": (spec({"seccompProfile": {"type": "Unconfined"}}), BASELINE, False),
    "app-armor": (spec({"appArmorProfile": {"type": "Unconfined"}}), BASELINE, False),
    "se-linux": (spec({"seLinuxOptions": {"type": "spc_t"}}), BASELINE, False),
    "proc": (spec(app={"procMount": "Unmasked"}, hostUsers=False), BASELINE, False),
    "sysctl": (spec(RMEM), BASELINE, True),
    "sysctl-earlier": (spec(RMEM), pinned(BASELINE, "v1.31"), False),
    "nfs": (spec(volumes=NFS), BASELINE, True),
    "nfs-restricted": (spec(NON_ROOT, LOCKED, volumes=NFS), RESTRICTED, False),
    "on-container": (spec(app=NON_ROOT | LOCKED), RESTRICTED, True),
    "root-override": (spec(NON_ROOT, LOCKED | {"runAsNonRoot": False}), RESTRICTED, False),
    "user-zero": (spec(NON_ROOT | {"runAsUser": 0}, LOCKED), RESTRICTED, False),
    "user-zero-1-22": (
        spec(NON_ROOT | {"runAsUser": 0}, LOCKED),
        pinned(RESTRICTED, "v1.22"),
        True,
    ),
    "windows": (spec({"runAsNonRoot": True}, os={"name": "windows"}), RESTRICTED, True),
}
