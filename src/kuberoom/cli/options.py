"""Groups of flags that commands share. Each decorator hands the command one object."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import click

from kuberoom.cli.output import FORMATS, Output
from kuberoom.load.inputs import Cluster, HelmOptions

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def option_group(argument: str, build: Callable[..., object], **options: Decorator) -> Decorator:
    """Add the options, and pass `build` of their values to the command as one argument."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            group = build(**{name: values.pop(name) for name in options})
            return command(**values, **{argument: group})

        decorated: Command = gather
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def repeatable(flag: str, name: str, metavar: str, text: str, **more: Any) -> Decorator:
    return click.option(
        flag, name, multiple=True, metavar=metavar, help=f"{text} Repeatable.", **more
    )


class Duration(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Seconds, from text such as 90s or 7d."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from kuberoom.model.settings import parse_duration

        try:
            return parse_duration(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


_OUTPUT_OPTIONS: dict[str, Decorator] = {
    "style": click.option(
        "-o",
        "--output",
        "style",
        type=click.Choice(FORMATS),
        default="table",
        help="How to print the result.",
    ),
    "explain": click.option(
        "--explain", is_flag=True, help="Show the arithmetic behind each figure."
    ),
    "strict": click.option("--strict", is_flag=True, help="Fail on warnings."),
}
output_options = option_group("output", Output, **_OUTPUT_OPTIONS)
_NO_HEADERS = click.option(
    "--no-headers", is_flag=True, help="Print only the rows of the main table, for a script."
)
list_output_options = option_group("output", Output, **_OUTPUT_OPTIONS, no_headers=_NO_HEADERS)
sorted_output_options = option_group(
    "output",
    Output,
    **_OUTPUT_OPTIONS,
    no_headers=_NO_HEADERS,
    sort_by=click.option(
        "--sort-by",
        metavar="COLUMN",
        help="Sort the main table by name or another column, the largest figure first.",
    ),
)

config_option = click.option(
    "--config", type=click.Path(), metavar="FILE", help="Settings, instead of ./kuberoom.toml."
)

fixed_nodes_option = click.option(
    "--fixed-nodes", is_flag=True, help="Let no node autoscaler add nodes."
)
prices_option = repeatable(
    "--prices",
    "prices",
    "FILE",
    "A price list, as a path or an address: our CSV or a cloud's own file.",
)
usage_option = click.option(
    "--usage",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="Read usage from CSV: series,timestamp,cpu_cores,memory_bytes.",
)
policy_option = click.option(
    "--policy", metavar="NAME", help="The rightsize policy that proposes requests."
)
namespace_option = click.option(
    "-n",
    "--namespace",
    metavar="NAME",
    help="The namespace to work in. The kubeconfig context's namespace is not used.",
)

namespace_options = option_group(
    "namespace",
    lambda namespace, everywhere: None if everywhere else namespace,
    namespace=namespace_option,
    everywhere=click.option(
        "-A",
        "--all-namespaces",
        "everywhere",
        is_flag=True,
        help="Every namespace, which is the default. It overrides -n.",
    ),
)

labels_option = click.option(
    "-L",
    "--label-columns",
    "labels",
    multiple=True,
    metavar="KEYS",
    help="Show these labels as columns. Repeatable.",
)


def sources_and_workloads(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """`deploy/api` names a workload, as for kubectl, unless that path exists."""
    from kuberoom.kube.rules.references import looks_like_reference

    names = [a for a in arguments if looks_like_reference(a) and not os.path.lexists(a)]
    return [argument for argument in arguments if argument not in names], names


profile_option = click.option(
    "--profile",
    "profiles",
    multiple=True,
    metavar="GLOB",
    help="Render the chart once for each of these values files. Repeatable.",
)


def _pairs(flag: str, name: str, metavar: str, text: str) -> Decorator:
    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
        for one in (one for one in given if one.find("=") < 1):
            raise click.BadParameter(f"{one!r} is not {metavar}")
        pairs = (one.split("=", 1) for one in given)
        # A shell leaves ~ alone after an equals sign.
        return {k: os.path.expanduser(v) if "PATH" in metavar else v for k, v in pairs}  # noqa: PTH111

    return repeatable(flag, name, metavar, text, callback=split)


helm_options = option_group(
    "helm",
    HelmOptions,
    values=click.option(
        "-f",
        "--values",
        multiple=True,
        type=click.Path(),
        metavar="FILE",
        help="A values file for Helm charts. Repeatable.",
    ),
    set_values=click.option(
        "--set",
        "set_values",
        multiple=True,
        metavar="KEY=VALUE",
        help="A value for Helm charts. Repeatable.",
    ),
    release=click.option(
        "--release", metavar="NAME", help="The Helm release name, to match what is installed."
    ),
    set_strings=repeatable("--set-string", "set_strings", "KEY=TEXT", "As --set, always as text."),
    set_json=repeatable("--set-json", "set_json", "KEY=JSON", "As --set, with a JSON value."),
    set_files=repeatable("--set-file", "set_files", "KEY=FILE", "As --set, with a file's text."),
    kube_version=click.option(
        "--kube-version", metavar="VERSION", help="Render charts for this, not the cluster's."
    ),
    api_versions=repeatable(
        "--api-versions", "api_versions", "API", "An API version to add to charts' Capabilities."
    ),
    charts=_pairs(
        "--chart", "charts", "NAME=PATH", "A local copy of a chart that SOURCE refers to."
    ),
    repos=_pairs("--repo", "repos", "URL=PATH", "Where a Git repository is checked out."),
    pull=click.option("--pull", is_flag=True, help="Let helm fetch the charts that are missing."),
    variables=_pairs("--var", "variables", "NAME=VALUE", "A value for ${NAME} in manifests."),
    environments=repeatable(
        "--environment",
        "environments",
        "NAME",
        "Only this Argo CD destination or helmfile environment.",
    ),
)

_ACCESS_OPTIONS: dict[str, Decorator] = {
    "kubeconfig": click.option(
        "--kubeconfig", type=click.Path(), metavar="FILE", help="The kubeconfig to use."
    ),
    "as_user": click.option("--as", "as_user", metavar="USER", help="Act as this user."),
    "as_groups": click.option(
        "--as-group", "as_groups", multiple=True, metavar="GROUP", help="Act as this group."
    ),
    "request_timeout": click.option(
        "--request-timeout",
        type=Duration(),
        default="30s",
        show_default=True,
        help="How long to wait for each reply.",
    ),
    "selector": click.option(
        "-l", "--selector", metavar="LABELS", help="Only the nodes with these labels."
    ),
}
_OFFLINE_OPTIONS: dict[str, Decorator] = {
    "paths": click.option(
        "--cluster",
        "paths",
        multiple=True,
        type=click.Path(allow_dash=True),
        metavar="PATH",
        help="A snapshot, kubectl output or a folder of them. Repeatable.",
    ),
    "nodes": click.option(
        "--node",
        "nodes",
        multiple=True,
        metavar="SIZE",
        help="An empty node: cpu=4,memory=16Gi[,count=3][,pods=110][,platform=gke]. Repeatable.",
    ),
    "vm": click.option(
        "--vm", metavar="SIZE", help="The machine that the nodes share: cpu=8,memory=16Gi."
    ),
}
_CONTEXT = click.option("--context", metavar="NAME", help="The kubeconfig context to use.")


def _one_per_context(contexts: tuple[str, ...], **shared: Any) -> list[Cluster]:
    return [Cluster(context=context, **shared) for context in dict.fromkeys(contexts or [None])]


live_cluster_options = option_group("cluster", Cluster, context=_CONTEXT, **_ACCESS_OPTIONS)

saved_cluster_options = option_group(
    "cluster", Cluster, paths=_OFFLINE_OPTIONS["paths"], context=_CONTEXT, **_ACCESS_OPTIONS
)

cluster_options = option_group(
    "cluster", Cluster, **_OFFLINE_OPTIONS, context=_CONTEXT, **_ACCESS_OPTIONS
)

fleet_options = option_group(
    "clusters",
    _one_per_context,
    **_OFFLINE_OPTIONS,
    contexts=click.option(
        "--context",
        "contexts",
        multiple=True,
        metavar="NAME",
        help="The kubeconfig context to use. Repeat it for a summary per cluster.",
    ),
    **_ACCESS_OPTIONS,
)
