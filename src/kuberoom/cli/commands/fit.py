"""`kuberoom fit`."""

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.load.inputs import Cluster, HelmOptions
from kuberoom.model.scenarios import SCENARIOS


@click.command(short_help="Will it schedule, roll out, scale out and survive a node loss?")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=click.Path(allow_dash=True))
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    type=click.Choice(SCENARIOS),
    help="Run only this scenario, and judge by it. Repeatable.",
)
@options.helm_options
@options.profile_option
@options.namespace_option
@options.fleet_options
@options.config_option
@options.output_options
def fit(
    sources: tuple[str, ...],
    scenarios: tuple[str, ...],
    helm: HelmOptions,
    profiles: tuple[str, ...],
    namespace: str | None,
    clusters: list[Cluster],
    config: str | None,
    output: Output,
) -> None:
    """Place SOURCE on a cluster as the scheduler would, or with no SOURCE judge the cluster.

    SOURCE is a YAML or JSON file, a folder, - for standard input, a Helm chart or a Kustomize
    folder. All five scenarios are shown; steady and rollout decide the verdict.

    \b
    Examples:
      kuberoom fit ./chart --node cpu=4,memory=16Gi,count=3
      kuberoom fit app.yaml --cluster dump.json -n shop
      kuberoom fit --scenario node-loss
    """
    from kuberoom.api.fit import check_fit
    from kuberoom.render.pages.fit import fit_page

    answer_for_each(
        clusters,
        lambda cluster, progress: check_fit(
            sources,
            cluster,
            helm=helm,
            profiles=profiles,
            namespace=namespace,
            scenarios=scenarios,
            config=config,
            explain=output.explain,
            progress=progress,
        ),
        fit_page,
        output,
    )
