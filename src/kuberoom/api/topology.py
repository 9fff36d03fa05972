"""How many nodes a Docker VM can host."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.envelope.overhead import minimum_derivation
from kuberoom.analysis.envelope.waterfall import JobSize
from kuberoom.analysis.reserve.values import carried, kubelet_values
from kuberoom.analysis.vm.report import TopologyReport, node_of, topology_report
from kuberoom.analysis.vm.settings import EnvelopeSettings
from kuberoom.analysis.vm.split import VmSplit
from kuberoom.clients.docker import read_vm
from kuberoom.errors import InputError
from kuberoom.formats.kubelet.forms import FORMS
from kuberoom.formats.settings import load_settings
from kuberoom.kube.kubelet.allocatable import Waterfall
from kuberoom.kube.kubelet.config import Values
from kuberoom.kube.kubelet.platforms import preset
from kuberoom.load.inputs import PathLike
from kuberoom.load.machines import load_platform, parse_vm, with_topology_flags
from kuberoom.model.report import Step
from kuberoom.model.resources import Resources, parse_resources
from kuberoom.render.pages.topology import configurations


def plan_topology(
    vm: str | None = None,
    *,
    wanted_nodes: int | None = None,
    vm_reserve: str | int | None = None,
    node_minimum: str | None = None,
    records: PathLike | Sequence[PathLike] = (),
    platform: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
) -> TopologyReport:
    """Divide a VM among up to `wanted_nodes`, so that together they promise no more than it has.

    `vm` and `node_minimum` are sizes like "cpu=8,memory=16Gi". Without `vm`, Docker or Podman is
    asked. The reservation of `platform`, from `records` or those in the settings, is added to the
    report's `configurations`: "k3d", "k3d-flags", "kind" and "drop-in".
    """
    settings = with_topology_flags(load_settings(config), wanted_nodes, vm_reserve)
    minimum, steps = _minimum(node_minimum, settings.envelope)
    reserved = load_platform(records, platform, settings, config, required=False)
    size = read_vm() if vm is None else parse_vm(vm)
    split = VmSplit(size, int(settings.topology.vm_reserve), settings.topology.nodes, minimum)
    least_share = minimum + reserved.daemons.total + reserved.most_unchosen
    if node_minimum is None:
        job = JobSize.of(settings.envelope)
        least_share += job.need - job.floor
    report = topology_report(
        split,
        reserved.daemons,
        least_share=least_share.only("cpu", "memory"),
        vm_basis="measured" if vm is None else "declared",
        reserve_basis=settings.topology.basis_of("vm_reserve"),
        minimum_steps=steps,
        findings=reserved.findings,
        explain=explain,
    )
    if report.verdict == "fail":
        return report
    capped, uncapped = (_values(node_of(split, reserved.daemons, capped=c)) for c in (True, False))
    # A flag replaces a whole map, which would drop k3s's disk thresholds.
    capped = carried(capped, {}, preset("k3d", size).values, FORMS["k3d"].replaces)
    return replace(report, configurations=configurations(report, capped, uncapped))


def _minimum(flag: str | None, settings: EnvelopeSettings) -> tuple[Resources, Sequence[Step]]:
    if flag is None:
        minimum, steps = settings.node_minimum, minimum_derivation(settings).steps
    else:
        minimum = parse_resources(flag, "--node-minimum", required=("cpu", "memory"))
        steps = (Step("--node-minimum", minimum.amounts(), "declared"),)
    if not minimum.memory:
        raise InputError("the node minimum has no memory; raise --node-minimum, or the floor")
    return minimum, steps


def _values(node: Waterfall) -> Values:
    return kubelet_values(node.kube_reserved, node.system_reserved, node.eviction_hard)
