"""Reading a node's cgroup tree, in v1 or v2, as the cgroupfs or the systemd driver names it."""

from pathlib import Path

from kuberoom.analysis.reserve.kubelet import CgroupReading
from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike

MOUNT = Path("/sys/fs/cgroup")

_V1_CONTROLLERS = ("cpu", "cpuacct", "cpuset", "memory", "pids", "hugetlb", "systemd")
_V1_CPU = ("cpu", "cpu,cpuacct", "cpuacct,cpu")
_UNLIMITED = 2**63 - 1


def cgroup_root(path: PathLike) -> Path:
    if not Path(path).is_dir():
        raise InputError(f"{path}: not a folder; give the node's /sys/fs/cgroup, or a copy of it")
    return Path(path)


def _is_v1(root: Path) -> bool:
    return not (root / "cgroup.controllers").exists() and (root / "memory").is_dir()


def _paths(cgroup: str) -> dict[str, Path]:
    """Where each driver puts a cgroup: /a/b is a/b, or a.slice/a-b.slice."""
    parts = [part for part in cgroup.split("/") if part]
    names = [part.removesuffix(".slice").replace("-", "_") for part in parts]
    slices = ["-".join(names[:depth]) + ".slice" for depth in range(1, len(names) + 1)]
    return {"cgroupfs": Path(*parts), "systemd": Path(*slices)}


def read_pods_cgroup(root: Path, prefix: str, driver: str) -> CgroupReading:
    """`prefix` is the kubelet's cgroupRoot. The runtime can overrule `driver`, so try both."""
    paths = _paths(f"{prefix}/kubepods")
    candidates = [paths[name] for name in sorted(paths, key=lambda name: name != driver)]
    if _is_v1(root):
        path = next((p for p in candidates if _exists(root / "memory" / p)), candidates[0])
        cpu = next((root / name for name in _V1_CPU if _exists(root / name)), root / "cpu")
        files = root / "memory" / path / "memory.limit_in_bytes", cpu / path / "cpu.shares"
    else:
        path = next((p for p in candidates if _exists(root / p)), candidates[0])
        files = root / path / "memory.max", root / path / "cpu.weight"
    return CgroupReading(str(files[0]), _number(files[0]), str(files[1]), _number(files[1]))


def _exists(folder: Path) -> bool:
    try:
        return folder.is_dir()
    except OSError:
        return False


def _number(file: Path) -> int | None:
    try:
        with file.open() as stream:
            text = stream.read(64).strip()
        return _UNLIMITED if text == "max" else int(text)
    except (OSError, ValueError):
        return None


def missing_folders(root: Path, cgroup: str) -> list[str]:
    """What must be created before a kubelet can enforce a reservation on this cgroup."""
    mounts = [root]
    if _is_v1(root):
        mounts = [root / name for name in _V1_CONTROLLERS if _exists(root / name)]
    lacking = [
        [str(mount / path) for mount in mounts if not _exists(mount / path)]
        for path in _paths(cgroup).values()
    ]
    return min(lacking, key=len)
