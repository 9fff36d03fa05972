"""Fetch the lab's programs into one folder. No package is installed, no service started."""

import os
import shlex
import tempfile
from pathlib import Path

from .system import LabError, run

KUBERNETES = "1.34.3"
# Folder: (conda-forge packages, the programs that they must provide).
CONDA = {
    "k8s": (
        [f"kubernetes-{part}={KUBERNETES}" for part in ("server", "node", "client")]
        + ["kubernetes-helm>=4", "kustomize", "helmfile"],
        [f"kube-{part}" for part in ("apiserver", "controller-manager", "scheduler")]
        + ["kubelet", "kubectl", "helm", "kustomize", "helmfile"],
    ),
    "shell": (["powershell", "shellcheck"], ["pwsh", "shellcheck"]),
    "actions": (["actionlint"], ["actionlint"]),
}
# Debian package: a file that shows it is unpacked.
DEBS = {
    "etcd-server": "usr/bin/etcd",
    "containerd": "usr/bin/containerd",
    "runc": "usr/sbin/runc",
    "containernetworking-plugins": "usr/lib/cni/bridge",
    "busybox-static": "**/bin/busybox",
    "prometheus": "usr/bin/prometheus",
    "victoria-metrics": "usr/bin/victoria-metrics",
}


def tools_folder():
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("KUBELAB_TOOLS") or Path(cache, "kuberoom-tools")).resolve()


def is_installed(tools):
    return (tools / "bin/kubelet").exists() and not _missing_debs(tools)


def install(tools):
    """Fetch whatever is missing, and gather the programs in `tools`/bin."""
    (tools / "bin").mkdir(parents=True, exist_ok=True)
    for folder, (packages, programs) in CONDA.items():
        prefix = tools / folder
        if not all((prefix / "bin" / program).exists() for program in programs):
            verb = "install" if (prefix / "conda-meta").exists() else "create"
            run("micromamba", verb, "-y", "-p", prefix, "-c", "conda-forge", *packages)
        for program in set(programs) - {"pwsh"}:
            _link(tools, f"{folder}/bin/{program}")
    if missing := _missing_debs(tools):
        _unpack_debs(tools, missing)
    for program in ("prometheus", "promtool", "victoria-metrics"):
        _link(tools, f"deb/usr/bin/{program}")
    _wrap_powershell(tools)


def _missing_debs(tools):
    return [name for name, proof in DEBS.items() if not any((tools / "deb").glob(proof))]


def _unpack_debs(tools, packages):
    with tempfile.TemporaryDirectory(dir=tools) as downloads:
        try:
            run("apt-get", "download", *packages, cwd=downloads)
        except LabError:  # a new machine's package lists are absent or stale
            run("apt-get", "update")
            run("apt-get", "download", *packages, cwd=downloads)
        for deb in Path(downloads).glob("*.deb"):
            run("dpkg-deb", "-x", deb, tools / "deb")


def _link(tools, target):
    link = tools / "bin" / Path(target).name
    if not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(f"../{target}")


def _wrap_powershell(tools):
    """Outside an activated conda environment, PowerShell must be told where .NET is."""
    prefix, wrapper = shlex.quote(str(tools / "shell")), tools / "bin/pwsh"
    script = (
        "#!/bin/sh\n"
        f"export DOTNET_ROOT={prefix}/lib/dotnet\n"
        "export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off\n"
        f'exec {prefix}/bin/pwsh "$@"\n'
    )
    if not wrapper.exists() or wrapper.read_text() != script:
        wrapper.unlink(missing_ok=True)
        wrapper.write_text(script)
        wrapper.chmod(0o755)
