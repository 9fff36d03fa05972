"""`kuberoom footprint`."""

from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.output import Output, progress_bars
from kuberoom.load.inputs import Cluster


@click.command(short_help="What do these manifests request, and has that grown?")
@click.argument(
    "sources", metavar="[SOURCE | KIND/NAME]...", nargs=-1, type=click.Path(allow_dash=True)
)
@options.helm_options
@options.profile_option
@click.option(
    "--baseline", type=click.Path(), metavar="FILE", help="Fail on growth beyond these ceilings."
)
@click.option("--update", is_flag=True, help="Record the baseline instead of checking it.")
@click.option(
    "--against",
    multiple=True,
    type=click.Path(allow_dash=True),
    metavar="OLD_SOURCE",
    help="Show what changed since this version, or since git:REF. Repeatable.",
)
@click.option(
    "--reserve", metavar="SIZE", help="Warn when steady requests exceed this: cpu=1,memory=3Gi."
)
@click.option(
    "--by",
    metavar="namespace|owner|LABEL",
    help="Show totals for each group, and namespaces' quotas.",
)
@options.labels_option
@options.namespace_options
@options.cluster_options
@options.prices_option
@options.config_option
@options.sorted_output_options
def footprint(sources: tuple[str, ...], cluster: Cluster, output: Output, **arguments: Any) -> None:
    """Sum what SOURCE requests, at rest and at its peaks, as the scheduler would charge it.

    SOURCE is a YAML or JSON file, a folder, - for standard input, a Helm chart, a Kustomize
    folder, or a Flux or Argo CD repository.
    No cluster is contacted unless one is named; with no SOURCE, its workloads are summed.
    KIND/NAME, as in deploy/api, narrows it to that workload.

    \b
    Examples:
      kuberoom footprint ./chart --set replicaCount=3
      kuberoom footprint ./chart --profile 'ci/*-values.yaml' \\
          --baseline footprint.toml --update
      kuberoom footprint ./chart --against chart-1.4.0.tgz -o markdown
      kuberoom footprint ./chart -f prod.yaml --against git:origin/main
      kuberoom footprint --context production -n shop --sort-by memory -L team
      kuberoom footprint --context production --by namespace
    """
    from kuberoom.api.footprint import compute_footprint
    from kuberoom.render.pages.footprint import footprint_page

    paths, workloads = options.sources_and_workloads(sources)
    arguments |= {"workloads": workloads, "cluster": cluster if cluster.is_named else None}
    with progress_bars() as progress:
        report = compute_footprint(paths, **arguments, explain=output.explain, progress=progress)
    output.finish(report, footprint_page, wrote=report.baseline_updated)
