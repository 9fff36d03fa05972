"""`kuberoom budget`."""

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.cli.prometheus_options import prometheus_options
from kuberoom.load.inputs import Cluster
from kuberoom.load.prometheus import Prometheus

usage_option = click.option(
    "--usage",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="Read usage from CSV: series,timestamp,cpu_cores,memory_bytes.",
)
policy_option = click.option(
    "--policy", metavar="NAME", help="The rightsize policy that proposes requests."
)


@click.command(short_help="Is there room when rollouts, scale-outs and jobs coincide?")
@options.fleet_options
@options.namespace_options
@prometheus_options
@usage_option
@policy_option
@options.fixed_nodes_option
@options.config_option
@options.list_output_options
def budget(
    clusters: list[Cluster],
    namespace: str | None,
    prometheus: Prometheus,
    usage: str | None,
    policy: str | None,
    fixed_nodes: bool,
    config: str | None,
    output: Output,
) -> None:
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

    if len(clusters) > 1 and (usage or prometheus.url):
        raise click.UsageError(
            "--usage and --prometheus-url belong to one cluster; for several contexts, give "
            "--prometheus-service or --prometheus-discover"
        )
    answer_for_each(
        clusters,
        lambda cluster, progress: check_budget(
            cluster,
            usage=usage,
            prometheus=prometheus,
            namespace=namespace,
            policy=policy,
            fixed_nodes=fixed_nodes,
            config=config,
            explain=output.explain,
            progress=progress,
        ),
        budget_page,
        output,
    )
