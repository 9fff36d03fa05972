"""`measure_reservation`."""

from collections.abc import Sequence
from pathlib import Path

from kuberoom.analysis.reserve.measure_report import MeasureReport, measure_report
from kuberoom.analysis.reserve.settings import NodeType, check_node_type
from kuberoom.clients.kubernetes import connect
from kuberoom.clients.measure.kubelets import list_kubelets, with_live_configz
from kuberoom.clients.measure.load_pod import LoadPods
from kuberoom.clients.measure.run import PULL_SECONDS, Measurement, Phases
from kuberoom.clients.measure.sampling import NodeLog
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.kubelets import choose, sharing
from kuberoom.load.measuring import check_measurable, check_target, chosen_load, shared_platform
from kuberoom.model.progress import Progress, silent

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
    check_target(Path(file), overwrite)
    load, templates = chosen_load(load_image, load_size, load_manifest, passive)
    if not (interval > 0 and 0 <= idle_seconds <= MAX_SECONDS and 0 < load_seconds <= MAX_SECONDS):
        raise InputError("the interval and the load time must be above 0, and a phase at most 7d")
    if load == "none" and not idle_seconds:
        raise InputError("with no idle time and no load, there is nothing to sample")
    with connect(cluster) as connection:
        everyone = list_kubelets(connection)
        kubelets = choose(everyone, cluster, node_names)
        check_measurable(
            kubelets, load_unchosen=bool(templates) and not (node_names or cluster.selector)
        )
        if len(kubelets) * (idle_seconds + load_seconds) / interval > MAX_SAMPLES:
            raise InputError(
                f"that is over {MAX_SAMPLES:,} samples; raise --interval or choose nodes"
            )
        label = platform or shared_platform(kubelets)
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
        kubelets = with_live_configz(connection, kubelets, progress)
        logs = [NodeLog(kubelet, everyone) for kubelet in kubelets]
        pods = None
        if templates:
            lifetime = round(PULL_SECONDS + load_seconds + _SPARE_SECONDS)
            where = namespace or connection.namespace or "default"
            pods = LoadPods(connection, where, templates, [log.name for log in logs], lifetime)
        record = Measurement(connection, logs, pods, plan, progress).run()
    shared = sharing(everyone, cluster, settings)
    return measure_report(record, str(file), settings.reserve.min_samples, shared, explain=explain)
