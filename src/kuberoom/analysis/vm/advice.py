"""Where to make a VM larger."""

from kuberoom.model.resources import NOTHING, Resources
from kuberoom.quantity import GI, divide_up

# A guest's kernel keeps some of what it is given: 8 GiB in Docker Desktop reports 7.75.
_REPORTED_PERCENT = 95


def resize_advice(needed: Resources, present: Resources = NOTHING) -> str:
    """The settings to type, in whole units, for what the `present` VM has too little of."""
    settings = []
    if needed.cpu > present.cpu:
        cpus = divide_up(needed.cpu, 1000)
        settings.append((f"{cpus} CPU", f"processors={cpus}", f"--cpu {cpus}", f"--cpus {cpus}"))
    if needed.memory > present.memory:
        size = divide_up(needed.memory * 100, _REPORTED_PERCENT * GI)
        amount = f"{size} GiB (its kernel keeps a little)"
        settings.append((amount, f"memory={size}GB", f"--memory {size}", f"--memory {size * 1024}"))
    if not settings:
        return ""
    amounts, wsl, colima, podman = zip(*settings, strict=True)
    return (
        f"Give the VM at least {' and '.join(amounts)}. Docker Desktop: Settings > Resources. "
        f"WSL2: {' and '.join(wsl)} under [wsl2] in %UserProfile%\\.wslconfig, then wsl --shutdown."
        f" Colima: colima stop, then colima start {' '.join(colima)}."
        f" Podman: podman machine set {' '.join(podman)}."
    )
