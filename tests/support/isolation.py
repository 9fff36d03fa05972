"""Keep tests away from the machine's own clusters and container engines."""

import os
from pathlib import Path

from tests.support.kubelab.tools import tools_folder

AMBIENT_PREFIXES = ("KUBERNETES_", "HELM_KUBE", "DOCKER_", "CONTAINER_", "PODMAN_")
PIP_SETTINGS = (".config/pip/pip.conf", ".pip/pip.conf")


def isolate(patch, folder):
    """Point this process and its children at things in `folder` that do not exist."""
    tools = tools_folder()
    patch.setenv("KUBELAB_TOOLS", str(tools))
    if str(tools / "bin") not in os.environ["PATH"].split(os.pathsep):
        patch.setenv("PATH", str(tools / "bin"), prepend=os.pathsep)
    for name in [name for name in os.environ if name.startswith(AMBIENT_PREFIXES)]:
        patch.delenv(name)
    patch.setenv("KUBECONFIG", str(folder / "no-kubeconfig"))
    for name in ("KUBERC", "KUBECTL_KUBERC"):
        patch.delenv(name, raising=False)
    for name in ("DOCKER_HOST", "CONTAINER_HOST"):
        patch.setenv(name, f"unix://{folder}/no-engine.sock")
    _leave_home(patch, folder)


def _leave_home(patch, folder):
    """Hide ~/.kube even from a test that unsets KUBECONFIG, but keep pip's own settings."""
    for path in (Path.home() / name for name in PIP_SETTINGS):
        if path.exists() and "PIP_CONFIG_FILE" not in os.environ:
            patch.setenv("PIP_CONFIG_FILE", str(path))
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, str(folder))
