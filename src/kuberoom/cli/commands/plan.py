"""`kuberoom plan`."""

from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.output import Output, complain, exit_with, print_text, progress_bars
from kuberoom.cli.prometheus_options import prometheus_options
from kuberoom.model.scenarios import SCENARIOS


@click.command(short_help="The cheapest node pools that pass the scenarios.")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=click.Path(allow_dash=True))
@options.prices_option
@click.option("--region", metavar="NAME", help="The region whose prices to use.")
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    type=click.Choice(SCENARIOS),
    help="Plan for steady and this scenario only. Repeatable.",
)
@options.repeatable(
    "--type", "types", "PATTERN", "Buy only these types, such as 'm7i.*', burstable too."
)
@options.repeatable("--exclude-type", "exclude_types", "PATTERN", "Do not buy these types.")
@click.option("--min-size", metavar="SIZE", help="The smallest node to buy: cpu=4,memory=16Gi.")
@click.option("--max-size", metavar="SIZE", help="The largest node to buy.")
@click.option("--max-pools", type=int, metavar="N", help="The most pools, each over all zones.")
@click.option(
    "--headroom", type=float, default=0, metavar="PERCENT", help="Leave so much of each node free."
)
@click.option(
    "--allow",
    multiple=True,
    type=click.Choice(["spot", "arm64", "taint"]),
    help="Let pods move to spot or arm64 nodes, or taint a pool to keep it for large pods. "
    "Repeatable.",
)
@options.repeatable("--zone", "zones", "NAME", "Buy in these zones, instead of the cluster's.")
@click.option("--rightsized", is_flag=True, help="Plan for the requests that rightsize proposes.")
@click.option("--usage", type=click.Path(), metavar="FILE", help="A CSV of usage for --rightsized.")
@click.option(
    "--emit",
    type=click.Choice(["karpenter", "eksctl"]),
    help="Print the pools as NodePools or node groups, instead of the report.",
)
@prometheus_options
@options.helm_options
@options.namespace_option
@options.cluster_options
@options.config_option
@options.output_options
def plan(emit: str | None, output: Output, **arguments: Any) -> None:
    """Find the cheapest node pools for a cluster, for SOURCE, or for both.

    For a cluster it also says which nodes can be removed today. With SOURCE and no cluster named,
    none is contacted. With no prices it finds the fewest nodes of the present types.

    \b
    Examples:
      kuberoom plan --prices prices.csv
      kuberoom plan ./chart --prices prices.csv --zone a --zone b --zone c
      kuberoom plan --cluster dump.json --prices prices.csv --emit eksctl
    """
    from kuberoom.api.plan import plan_pools
    from kuberoom.render.node_pools import EMITTERS
    from kuberoom.render.pages.plan import plan_page

    if emit and output.style != "table":
        raise click.UsageError("--emit prints YAML of its own, and does not go with -o")
    with progress_bars() as progress:
        report = plan_pools(**arguments, explain=output.explain, progress=progress)
    if not emit:
        output.finish(report, plan_page)
    print_text(EMITTERS[emit](report))
    judged = output.judge(report)
    for finding in (finding for finding in judged.findings if finding.severity != "info"):
        complain(f"{finding.subject}: {finding.message}")
    exit_with(judged)
