"""`kuberoom budget`."""

from functools import partial
from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.cli.prometheus_options import prometheus_options
from kuberoom.load.inputs import Cluster


@click.command(short_help="Is there room when rollouts, scale-outs and jobs coincide?")
@options.fleet_options
@options.namespace_options
@prometheus_options
@options.usage_option
@options.policy_option
@options.fixed_nodes_option
@options.config_option
@options.list_output_options
def budget(clusters: list[Cluster], output: Output, **arguments: Any) -> None:
    """Add up requests at rest, the host's use, a rollout, scale-outs, jobs and your own lines.

    With usage, every line is also worked out under the requests that rightsize proposes. With
    --node, the lines declared in kuberoom.toml are the whole budget.

    \b
    Examples:
      kuberoom budget
      kuberoom budget --prometheus-url http://localhost:9090 --explain
      kuberoom budget --node cpu=4,memory=16Gi --config plan.toml
    """
    from kuberoom.api.budget import check_budget
    from kuberoom.render.pages.budget import budget_page

    if len(clusters) > 1 and (arguments["usage"] or arguments["prometheus"].url):
        raise click.UsageError(
            "--usage and --prometheus-url belong to one cluster; for several contexts, give "
            "--prometheus-service or --prometheus-discover"
        )
    ask = partial(check_budget, **arguments, explain=output.explain)
    answer_for_each(clusters, ask, budget_page, output)
