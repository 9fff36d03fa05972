"""`kuberoom review`."""

from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.output import Output, progress_bars
from kuberoom.cli.prometheus_options import prometheus_options


@click.command(short_help="The whole capacity review as one report, with its evidence.")
@click.option(
    "--output-dir",
    required=True,
    type=click.Path(),
    metavar="DIR",
    help="The folder for the report, its patches and its evidence.",
)
@click.option(
    "--compare",
    multiple=True,
    type=click.Path(),
    metavar="PATH",
    help="An earlier review's folder or report.json, to show changes and the trend. Repeatable.",
)
@options.cluster_options
@options.namespace_option
@prometheus_options
@options.usage_option
@options.policy_option
@options.prices_option
@options.fixed_nodes_option
@options.config_option
@options.output_options
def review(output_dir: str, output: Output, **arguments: Any) -> None:
    """Write the budget, findings, proposals by owner and a safe order to apply them in.

    DIR gets report.html, report.md, report.json, patches/ and evidence/. Given as --cluster, it
    is replayed offline to the same report. Nothing is applied to the cluster.

    \b
    Examples:
      kuberoom review --output-dir review --prometheus-discover
      kuberoom review --output-dir again --cluster review
      kuberoom review --output-dir june --prometheus-discover --compare may
    """
    from kuberoom.api.review import write_review
    from kuberoom.render.review.page import review_page

    with progress_bars() as progress:
        report = write_review(output_dir, **arguments, explain=output.explain, progress=progress)
    output.finish(report, lambda report: review_page(report, output_dir), wrote=True)
