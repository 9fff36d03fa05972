"""`write_review`."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.rightsize.policies import chosen_policy
from kuberoom.formats.review import evidence
from kuberoom.formats.review.folder import write_folder
from kuberoom.formats.settings import Settings
from kuberoom.formats.writing import own_folder
from kuberoom.load.budget import ledger_of, proposal_for
from kuberoom.load.collector import collector_paused
from kuberoom.load.cost import cluster_cost, proposed_release, with_savings
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.pool_reservations import pool_reservations
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.review import Gathered, Request, ReviewSources
from kuberoom.load.usage import load_usage
from kuberoom.model.progress import Progress, silent
from kuberoom.render.review.files import report_files
from kuberoom.review.assemble import review_report
from kuberoom.review.compare import compare as compare_reviews
from kuberoom.review.decision import decide
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import ReviewReport
from kuberoom.review.savings import within_pools


def write_review(
    output_dir: PathLike,
    cluster: Cluster | None = None,
    *,
    usage: PathLike | None = None,
    prometheus: Prometheus | None = None,
    namespace: str | None = None,
    policy: str | None = None,
    compare: PathLike | Sequence[PathLike] | None = None,
    prices: PathLike | Sequence[PathLike] = (),
    fixed_nodes: bool = False,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> ReviewReport:
    """Review a cluster's capacity, and write the report, patches and evidence to `output_dir`.

    Usage comes from the CSV file `usage`, from `prometheus` or from a snapshot, or is left out.
    A cluster whose path is a review's folder is replayed with that review's settings and flags,
    except those given here. `compare` names earlier reviews: folders or `report.json`. With
    `prices`, which are paths or addresses of price lists, it also says where the money goes.
    With `fixed_nodes` no autoscaler adds nodes.

    The folder is written whole or not at all, and only an earlier review's files are replaced.
    """
    cluster, prometheus = cluster or Cluster(), prometheus or Prometheus()
    sources = ReviewSources(
        Request(
            output_dir,
            cluster,
            prometheus,
            usage,
            namespace,
            policy,
            compare,
            prices,
            fixed_nodes,
            config,
        )
    )
    with own_folder(output_dir):
        gathered = sources.gather(progress)
        with collector_paused():
            report, files = (
                _review(gathered, sources.run, sources.settings, progress),
                gathered.files,
            )
            if sources.earlier:
                comparison, last = compare_reviews(sources.earlier, report, gathered.snapshot)
                files[evidence.EARLIER] = evidence.encode_earlier(last)
                report = replace(report, comparison=comparison)
            plain = replace(report, explanations=())
            files |= report_files(plain, report.explanations, progress)
            write_folder(output_dir, files, progress)
    return report if explain else plain


def _review(
    gathered: Gathered, run: evidence.Run, settings: Settings, progress: Progress
) -> ReviewReport:
    snapshot, selector, prices, _ = gathered
    usage = load_usage(None, None, snapshot, settings=settings)
    proposal = proposal_for(snapshot, usage, settings, run.namespace, progress)
    ledger = ledger_of(snapshot, usage, proposal, settings)
    budget, answer = decide(ledger, run.namespace, prices, progress)
    inputs = ReviewInputs(ledger, usage, proposal, settings.review, run.namespace)
    reservations, unknowns = pool_reservations(inputs, settings)
    cost = None
    if prices:
        cost, unpriced = cluster_cost(snapshot, prices, settings, run.namespace, usage)
        rooms = (budget.current_residual or budget.residual).serialized, budget.residual.serialized
        proposed = proposed_release(snapshot, None, proposal)
        cost, doubts = with_savings(cost, snapshot, proposed, settings, rooms, progress=progress)
        cost = within_pools(cost, ledger)
        unknowns = [*unknowns, *unpriced, *doubts]
    report = review_report(
        inputs,
        replace(budget, explanations=()),
        answer,
        chosen_policy(settings.rightsize),
        reservations,
        unknowns,
        source=run.source,
        selector=selector,
        prices=prices,
        progress=progress,
    )
    return replace(report, explanations=budget.explanations, cost=cost)
