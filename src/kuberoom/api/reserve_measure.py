"""`measure_reservation`."""

from collections.abc import Sequence
from pathlib import Path

from kuberoom.analysis.reserve.kubelet import Kubelet
from kuberoom.analysis.reserve.load import DEFAULT_SIZE, Template, built_in_template
from kuberoom.analysis.reserve.measure_report import MeasureReport, measure_report
from kuberoom.analysis.reserve.settings import NodeType, check_node_type
from kuberoom.clients.kubernetes import connect
from kuberoom.clients.measure.kubelets import list_kubelets, with_live_configz
from kuberoom.clients.measure.load_pod import LoadPods, read_load_manifest
from kuberoom.clients.measure.run import PULL_SECONDS, Measurement, Phases
from kuberoom.clients.measure.sampling import NodeLog
from kuberoom.errors import InputError
from kuberoom.formats.measurement import check_record_file
from kuberoom.formats.settings import load_settings
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.kubelets import choose, sharing
from kuberoom.load.machines import parse_size
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import some
from kuberoom.model.resources import Resources

MAX_UNCHOSEN_NODES = 5
MAX_SECONDS = 7 * 86400
MAX_SAMPLES = 200_000
_SPARE_SECONDS = 120


def measure_reservation(
    file: PathLike,
    *,
    cluster: Cluster | None = None,
    node_names: Sequence[str] = (),
    namespace: str | None = None,
    load_image: str | None = None,
    load_size: str | None = None,
    load_manifest: PathLike | None = None,
    passive: bool = False,
    idle_seconds: float = 300,
    load_seconds: float = 300,
    interval: float = 10,
    platform: str | None = None,
    node_type: NodeType | None = None,
    overwrite: bool = False,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> MeasureReport:
    """Sample what live nodes use outside their pods, and write the record to `file`.

    The load is a built-in pod that runs `load_image` at `load_size` ("cpu=1,memory=512Mi"), or
    the pods of `load_manifest`. They are removed however the call ends. With `passive`, the
    nodes' real work is the load; with none of the three, only the idle phase is sampled. A run
    that is cut short keeps its samples, marked incomplete.
    """
    settings, cluster = load_settings(config), cluster or Cluster()
    if not cluster.is_live:
        raise InputError("only a live cluster can be measured")
    check_node_type(node_type)
    _check_target(Path(file), overwrite)
    load, templates = _load(load_image, load_size, load_manifest, passive)
    if not (interval > 0 and 0 <= idle_seconds <= MAX_SECONDS and 0 < load_seconds <= MAX_SECONDS):
        raise InputError("the interval and the load time must be above 0, and a phase at most 7d")
    if load == "none" and not idle_seconds:
        raise InputError("with no idle time and no load, there is nothing to sample")
    with connect(cluster) as connection:
        everyone = list_kubelets(connection)
        kubelets = choose(everyone, cluster, node_names)
        _check_nodes(
            kubelets, load_unchosen=bool(templates) and not (node_names or cluster.selector)
        )
        if len(kubelets) * (idle_seconds + load_seconds) / interval > MAX_SAMPLES:
            raise InputError(
                f"that is over {MAX_SAMPLES:,} samples; raise --interval or choose nodes"
            )
        label = platform or _shared_platform(kubelets)
        plan = Phases(
            str(file),
            label,
            load,
            idle_seconds,
            load_seconds,
            interval,
            node_type,
            bool(load_image),
        )
        logs = [NodeLog(kubelet, everyone) for kubelet in with_live_configz(connection, kubelets)]
        pods = None
        if templates:
            lifetime = round(PULL_SECONDS + load_seconds + _SPARE_SECONDS)
            where = namespace or connection.namespace or "default"
            pods = LoadPods(connection, where, templates, [log.name for log in logs], lifetime)
        record = Measurement(connection, logs, pods, plan, progress).run()
    shared = sharing(everyone, cluster, settings)
    return measure_report(record, str(file), settings.reserve.min_samples, shared, explain=explain)


def _check_target(file: Path, overwrite: bool) -> None:
    if file.exists() and not overwrite:
        raise InputError(f"{file}: it exists; choose another name, or pass --overwrite")
    if str(file) == "-" or not file.parent.is_dir():
        raise InputError(f"{file}: the record needs a file, in a folder that exists")
    check_record_file(file)


def _load(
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


def _check_nodes(kubelets: Sequence[Kubelet], *, load_unchosen: bool) -> None:
    if down := [kubelet.node.name for kubelet in kubelets if not kubelet.node.ready]:
        raise InputError(f"not ready: {some(down)}; choose other nodes with --node-name or -l")
    if load_unchosen and len(kubelets) > MAX_UNCHOSEN_NODES:
        raise InputError(
            f"the load would run on all {len(kubelets)} nodes; choose with --node-name or -l"
        )


def _shared_platform(kubelets: Sequence[Kubelet]) -> str:
    labels = sorted({kubelet.platform for kubelet in kubelets})
    if len(labels) > 1:
        raise InputError(
            f"the nodes are of several platforms ({some(labels)}); measure each on its own with "
            "--node-name or -l, or name them as one with --platform"
        )
    return labels[0]
