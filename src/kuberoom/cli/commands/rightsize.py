"""`kuberoom rightsize`."""

from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.output import Output, progress_bars
from kuberoom.cli.prometheus_options import prometheus_options
from kuberoom.load.inputs import Cluster


@click.command(short_help="What should each container request?")
@click.argument(
    "sources", metavar="[SOURCE | KIND/NAME]...", nargs=-1, type=click.Path(allow_dash=True)
)
@options.usage_option
@prometheus_options
@click.option("--policy", metavar="NAME", help="default, packed, review, krr, vpa or your own.")
@click.option("--backtest", is_flag=True, help="Score every policy on history it has not seen.")
@click.option(
    "--memory-limits/--no-memory-limits",
    default=None,
    help="Propose a memory limit where there is none.",
)
@click.option(
    "--patches", type=click.Path(), metavar="DIR", help="Write Kustomize patches into this folder."
)
@click.option(
    "--write", is_flag=True, help="Edit SOURCE's manifests, HelmReleases and Applications."
)
@click.option(
    "--write-values",
    type=click.Path(),
    metavar="FILE",
    help="Write or update a chart's values file.",
)
@options.helm_options
@options.labels_option
@options.namespace_options
@options.cluster_options
@options.prices_option
@options.config_option
@options.sorted_output_options
def rightsize(sources: tuple[str, ...], cluster: Cluster, output: Output, **arguments: Any) -> None:
    """Propose requests from measured usage, and check that they fit.

    It sizes the workloads of SOURCE, or with none those of the cluster. Usage comes from --usage,
    the Prometheus that you name, a snapshot, or else a Prometheus found in the cluster. Nothing is
    applied to the cluster. KIND/NAME, as in deploy/api, narrows it to that workload.

    \b
    Examples:
      kuberoom rightsize -n shop
      kuberoom rightsize deploy/api -n shop
      kuberoom rightsize --prometheus-url http://localhost:9090 --patches sizes
      kuberoom rightsize ./deploy --cluster snapshot.json --write
      kuberoom rightsize --usage usage.csv --backtest
    """
    from kuberoom.api.rightsize import rightsize as compute
    from kuberoom.render.pages.rightsize import rightsize_page

    paths, workloads = options.sources_and_workloads(sources)
    needs_cluster = cluster.is_named or arguments["usage"] is None
    arguments |= {"workloads": workloads, "cluster": cluster if needs_cluster else None}
    with progress_bars() as progress:
        report = compute(paths, **arguments, explain=output.explain, progress=progress)
    output.finish(report, rightsize_page, wrote=bool(report.written))
