"""PID 1 of the lab: set up its network, then run the control plane and the nodes."""

import os
import subprocess
from pathlib import Path

from .folder import API_IP, KUBELAB
from .prometheus import start_prometheus
from .system import LabError, joining, run, start_time, wait_for, write

CLIENT_FLAGS = ["--kubeconfig=kubeconfig", "--leader-elect=false"]


def lab_init(lab):
    pid = Path("/proc/self").readlink()  # still the outer /proc
    write(lab.dir / "init.new", f"{pid} {start_time(pid)}").rename(lab.dir / "init.pid")
    run("mount", "-t", "proc", "proc", "/proc")
    run("ip", "link", "set", "lo", "up")
    for ip in [API_IP, *lab.nodes.values()]:
        run("ip", "address", "add", f"{ip}/32", "dev", "lo")
    children = [lab.spawn("etcd", "etcd", "--data-dir=etcd", "--unsafe-no-fsync"), _api_server(lab)]
    probe = ["kubectl", "get", "--raw=/readyz"]
    wait_for("the API server", lambda: not subprocess.run(probe, capture_output=True).returncode)
    children += [_scheduler(lab), _controller_manager(lab)]
    children += [_node(lab, name) for name in lab.nodes]
    if lab.state["prometheus"]:
        children.append(start_prometheus(lab))
    if lab.state["tethered"]:
        # Our input is a pipe from the owner, so this ends even when the owner is killed.
        children.append(lab.spawn("init", "cat", stdin=None))
    commands = {child.pid: child.args[0] for child in children}
    while (ended := os.wait()[0]) not in commands:  # reap orphans meanwhile
        pass
    raise LabError(f"{commands[ended]} ended")


def _api_server(lab):
    return lab.spawn(
        "apiserver",
        "kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        f"--advertise-address={API_IP}",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--tls-cert-file=pki/lab.crt",
        "--tls-private-key-file=pki/lab.key",
        "--client-ca-file=pki/ca.crt",
        "--authorization-mode=RBAC",
        "--allow-privileged",
        "--kubelet-client-certificate=pki/lab.crt",
        "--kubelet-client-key=pki/lab.key",
        "--kubelet-preferred-address-types=InternalIP",
        "--service-account-issuer=kubelab",
        "--service-account-key-file=pki/lab.crt",
        "--service-account-signing-key-file=pki/lab.key",
        # Without kubelets, turn off what would taint hand-made nodes as not ready.
        *([] if lab.nodes else ["--disable-admission-plugins=TaintNodesByCondition"]),
    )


def _scheduler(lab):
    return lab.spawn(
        "scheduler",
        "kube-scheduler",
        *CLIENT_FLAGS,
        "--bind-address=127.0.0.1",
        "--authorization-always-allow-paths=/metrics/resources",
        "--kube-api-qps=500",
        "--kube-api-burst=500",
    )


def _controller_manager(lab):
    return lab.spawn(
        "controller-manager",
        "kube-controller-manager",
        *CLIENT_FLAGS,
        "--secure-port=0",
        "--root-ca-file=pki/ca.crt",
        "--kube-api-qps=200",
        "--flex-volume-plugin-dir=flexvolume",
        *([] if lab.nodes else _for_hand_made_nodes(lab)),
    )


def _for_hand_made_nodes(lab):
    if not lab.state["node_controller"]:
        return ["--controllers=*,-node-lifecycle-controller"]
    return [
        "--node-monitor-period=2s",
        "--node-monitor-grace-period=24h",
        "--node-startup-grace-period=24h",
        "--node-eviction-rate=100",
    ]


def _node(lab, name):
    return lab.spawn(
        name,
        *("unshare", "--mount-proc", "--pid", "--uts", "--ipc", "--cgroup", "--kill-child"),
        *(*KUBELAB, "_node", lab.dir.parent, name),
        preexec_fn=joining(*(Path(root, name) for root in lab.state["cgroups"].values())),
    )
