"""Is there room? Kubernetes capacity from the machine down to the pod.

The names listed here are the whole public API. Each is imported when first used, so that the
command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kuberoom.analysis.budget.report import BudgetReport as BudgetReport
    from kuberoom.analysis.envelope.embed import EmbedReport as EmbedReport
    from kuberoom.analysis.envelope.waterfall import EnvelopeReport as EnvelopeReport
    from kuberoom.analysis.fit.report import FitReport as FitReport
    from kuberoom.analysis.footprint.report import FootprintReport as FootprintReport
    from kuberoom.analysis.nodes.report import NodesReport as NodesReport
    from kuberoom.analysis.plan.report import PlanReport as PlanReport
    from kuberoom.analysis.reserve.allocatable import AllocatableReport as AllocatableReport
    from kuberoom.analysis.reserve.derive_report import DeriveReport as DeriveReport
    from kuberoom.analysis.reserve.measure_report import MeasureReport as MeasureReport
    from kuberoom.analysis.reserve.verify import VerifyReport as VerifyReport
    from kuberoom.analysis.rightsize.report import RightsizeReport as RightsizeReport
    from kuberoom.analysis.vm.report import TopologyReport as TopologyReport
    from kuberoom.analysis.why.report import WhyReport as WhyReport
    from kuberoom.api.allocatable import compute_allocatable as compute_allocatable
    from kuberoom.api.budget import check_budget as check_budget
    from kuberoom.api.embed import embed_figures as embed_figures
    from kuberoom.api.envelope import compute_envelope as compute_envelope
    from kuberoom.api.fit import check_fit as check_fit
    from kuberoom.api.footprint import compute_footprint as compute_footprint
    from kuberoom.api.loading import load_cluster as load_cluster
    from kuberoom.api.nodes import list_nodes as list_nodes
    from kuberoom.api.plan import plan_pools as plan_pools
    from kuberoom.api.reserve_derive import derive_reservation as derive_reservation
    from kuberoom.api.reserve_measure import measure_reservation as measure_reservation
    from kuberoom.api.reserve_verify import verify_reservation as verify_reservation
    from kuberoom.api.review import write_review as write_review
    from kuberoom.api.rightsize import rightsize as rightsize
    from kuberoom.api.snapshot import take_snapshot as take_snapshot
    from kuberoom.api.topology import plan_topology as plan_topology
    from kuberoom.api.why import explain_pending as explain_pending
    from kuberoom.errors import InputError as InputError
    from kuberoom.errors import KuberoomError as KuberoomError
    from kuberoom.load.inputs import Cluster as Cluster
    from kuberoom.load.inputs import HelmOptions as HelmOptions
    from kuberoom.load.prometheus import Prometheus as Prometheus
    from kuberoom.model.report import Finding as Finding
    from kuberoom.model.report import Report as Report
    from kuberoom.model.saved import SnapshotReport as SnapshotReport
    from kuberoom.render.data import report_data as report_data
    from kuberoom.review.report import ReviewReport as ReviewReport

_MODULES = {
    "AllocatableReport": "analysis.reserve.allocatable",
    "BudgetReport": "analysis.budget.report",
    "Cluster": "load.inputs",
    "DeriveReport": "analysis.reserve.derive_report",
    "EmbedReport": "analysis.envelope.embed",
    "EnvelopeReport": "analysis.envelope.waterfall",
    "Finding": "model.report",
    "FitReport": "analysis.fit.report",
    "FootprintReport": "analysis.footprint.report",
    "HelmOptions": "load.inputs",
    "InputError": "errors",
    "KuberoomError": "errors",
    "MeasureReport": "analysis.reserve.measure_report",
    "NodesReport": "analysis.nodes.report",
    "PlanReport": "analysis.plan.report",
    "Prometheus": "load.prometheus",
    "Report": "model.report",
    "ReviewReport": "review.report",
    "RightsizeReport": "analysis.rightsize.report",
    "SnapshotReport": "model.saved",
    "TopologyReport": "analysis.vm.report",
    "VerifyReport": "analysis.reserve.verify",
    "WhyReport": "analysis.why.report",
    "check_budget": "api.budget",
    "check_fit": "api.fit",
    "compute_allocatable": "api.allocatable",
    "compute_envelope": "api.envelope",
    "compute_footprint": "api.footprint",
    "derive_reservation": "api.reserve_derive",
    "embed_figures": "api.embed",
    "explain_pending": "api.why",
    "list_nodes": "api.nodes",
    "load_cluster": "api.loading",
    "measure_reservation": "api.reserve_measure",
    "plan_pools": "api.plan",
    "plan_topology": "api.topology",
    "report_data": "render.data",
    "rightsize": "api.rightsize",
    "take_snapshot": "api.snapshot",
    "verify_reservation": "api.reserve_verify",
    "write_review": "api.review",
}

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return list(_MODULES)
