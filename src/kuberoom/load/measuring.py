"""What `reserve measure` settles before it starts: its file, its load and its nodes."""

from collections.abc import Sequence
from pathlib import Path

from kuberoom.analysis.reserve.kubelet import Kubelet
from kuberoom.analysis.reserve.load_pod import DEFAULT_SIZE, Template, built_in_template
from kuberoom.clients.measure.load_pod import read_load_manifest
from kuberoom.errors import InputError
from kuberoom.formats.measurement import check_record_file
from kuberoom.load.inputs import PathLike
from kuberoom.load.machines import parse_size
from kuberoom.model.report import some
from kuberoom.model.resources import Resources

_MOST_UNCHOSEN_NODES = 5


def check_target(file: Path, overwrite: bool) -> None:
    if file.exists() and not overwrite:
        raise InputError(f"{file}: it exists; choose another name, or pass --overwrite")
    if str(file) == "-" or not file.parent.is_dir():
        raise InputError(f"{file}: the record needs a file, in a folder that exists")
    check_record_file(file)


def chosen_load(
    image: str | None, size: str | None, manifest: PathLike | None, passive: bool
) -> tuple[str, list[Template]]:
    """What the record says of the load, and the pods to run on each node."""
    if sum((image is not None, manifest is not None, passive)) > 1:
        raise InputError("choose one load: --load-image, --load-manifest or --passive")
    if size is not None and image is None:
        raise InputError("--load-size sizes the built-in pod, which needs --load-image")
    if manifest is not None:
        return f"manifest {Path(manifest).name}", read_load_manifest(manifest)
    if image is None:
        return "passive" if passive else "none", []
    stated = parse_size(size or {}, "--load-size")
    if stated.keys() - DEFAULT_SIZE.keys():
        raise InputError("--load-size: only cpu and memory can be given")
    return f"image {image}", [built_in_template(image, Resources({**DEFAULT_SIZE, **stated}))]


def check_measurable(kubelets: Sequence[Kubelet], *, load_unchosen: bool) -> None:
    if down := [kubelet.node.name for kubelet in kubelets if not kubelet.node.ready]:
        raise InputError(f"not ready: {some(down)}; choose other nodes with --node-name or -l")
    if load_unchosen and len(kubelets) > _MOST_UNCHOSEN_NODES:
        raise InputError(
            f"the load would run on all {len(kubelets)} nodes; choose with --node-name or -l"
        )


def shared_platform(kubelets: Sequence[Kubelet]) -> str:
    labels = sorted({kubelet.platform for kubelet in kubelets})
    if len(labels) > 1:
        raise InputError(
            f"the nodes are of several platforms ({some(labels)}); measure each on its own with "
            "--node-name or -l, or name them as one with --platform"
        )
    return labels[0]
