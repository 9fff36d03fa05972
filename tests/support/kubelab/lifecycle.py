"""Bring a lab up and take it down."""

import os
import shutil
import signal
import subprocess
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .credentials import make_credentials
from .folder import KUBELAB
from .images import make_images
from .node import configure_kubelet, is_ready, make_node
from .prometheus import expose_prometheus
from .system import LabError, has_cgroup_v1, own_cgroups, wait_for, write
from .tools import is_installed, tools_folder


@dataclass(frozen=True)
class Options:
    """What to start. A kubelet file is a dict of settings, its text, or its Path.

    With `node_controller`, a hand-made node is tainted within seconds once its status says that it
    is not ready, and stays ready for a day without a heartbeat.
    """

    nodes: int = 0
    kubelet_config: dict | str | Path | None = None
    dropins: Sequence[dict | str | Path] = ()
    kubelet_args: Sequence[str] = ()
    node_memory: str | None = None
    prometheus: bool = False
    node_controller: bool = False


def obstacle():
    """Why no lab can run on this machine, if so."""
    if sys.platform != "linux" or os.geteuid():
        return "the lab needs root on Linux"
    if not is_installed(tools_folder()):
        return f"the lab's programs are not in {tools_folder()}; run `make tools`"
    return None


def up(lab, options, tethered=False):
    """Start the lab and return its outermost process. A tethered lab ends with its caller."""
    _check(lab, options)
    down(lab)
    shutil.rmtree(lab.dir, ignore_errors=True)
    lab.logs.mkdir(parents=True)
    group = f"kubelab-{uuid.uuid4().hex[:8]}"
    lab.state = {
        "tools": str(tools_folder()),
        "prometheus": options.prometheus,
        "node_controller": options.node_controller,
        "tethered": tethered,
        "nodes": {f"node-{n}": f"10.200.1.{n}" for n in range(1, options.nodes + 1)},
        "cgroups": {c: str(Path(p, group)) for c, p in own_cgroups().items() if options.nodes},
    }
    write(lab.state_file, lab.state)
    try:
        _prepare(lab, options)
        return _start(lab)
    except BaseException:
        down(lab)
        raise


def down(lab):
    """Killing the lab's init ends its processes, and with them its mounts and namespaces."""
    if pid := lab.pid():
        os.kill(pid, signal.SIGKILL)
        wait_for("the lab to stop", lambda: not lab.pid())
    for root in lab.state.get("cgroups", {}).values():
        wait_for(f"the cgroup {root} to empty", partial(_remove_cgroups, root), seconds=30)
    for path in set(lab.dir.iterdir() if lab.state else ()) - {lab.state_file, lab.logs}:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _check(lab, options):
    if problem := obstacle():
        raise LabError(problem)
    if lab.pid():
        raise LabError("this lab is already up")
    if options.nodes and not has_cgroup_v1():
        raise LabError("nodes need cgroup v1; only a lab with 0 nodes works on this machine")
    if options.prometheus and not options.nodes:
        raise LabError("Prometheus needs at least one node")
    if lab.dir.exists() and not lab.state:
        raise LabError(f"{lab.dir} exists and is not a lab")


def _prepare(lab, options):
    make_credentials(lab)
    if lab.nodes:
        make_images(lab)
    for name in lab.nodes:
        make_node(lab, name, options.node_memory)
        configure_kubelet(lab, name, options.kubelet_config, options.dropins, options.kubelet_args)


def _start(lab):
    init = lab.spawn(
        "init",
        *("unshare", "--net", "--mount", "--pid", "--kill-child"),
        *(*KUBELAB, "_init", lab.dir.parent),
        stdin=subprocess.PIPE if lab.state["tethered"] else subprocess.DEVNULL,
        start_new_session=True,
    )
    wait_for("the lab to start", lambda: lab.pid() or init.poll() is not None)
    if not lab.pid():
        raise LabError(f"the lab did not start:\n{lab.log_tail('init')}")
    wait_for("the control plane", lambda: lab.try_kubectl("get", "serviceaccount", "default"))
    for name in lab.nodes:
        wait_for(name, partial(is_ready, lab, name))
    if lab.state["prometheus"]:
        expose_prometheus(lab)
    return init


def _remove_cgroups(root):
    try:
        for group, _, _ in os.walk(root, topdown=False):
            Path(group).rmdir()
    except OSError:  # its last processes are still ending
        return False
    return True
