"""The flags that name a Prometheus."""

import click

from kuberoom.cli.options import Duration, option_group
from kuberoom.load.prometheus import Prometheus

prometheus_options = option_group(
    "prometheus",
    Prometheus,
    url=click.option("--prometheus-url", "url", metavar="URL", help="Read usage from this URL."),
    service=click.option(
        "--prometheus-service",
        "service",
        metavar="NAMESPACE/NAME[:PORT][/PATH]",
        help="Read usage from this Service, through the API server.",
    ),
    discover=click.option(
        "--prometheus-discover", "discover", is_flag=True, help="Find Prometheus in the cluster."
    ),
    token=click.option(
        "--prometheus-token",
        "token",
        metavar="TOKEN",
        envvar="KUBEROOM_PROMETHEUS_TOKEN",
        show_envvar=True,
        help="A bearer token.",
    ),
    token_file=click.option(
        "--prometheus-token-file",
        "token_file",
        type=click.Path(),
        metavar="FILE",
        help="A file that holds a bearer token.",
    ),
    user=click.option(
        "--prometheus-user",
        "user",
        metavar="NAME:PASSWORD",
        envvar="KUBEROOM_PROMETHEUS_USER",
        show_envvar=True,
        help="Basic authentication.",
    ),
    headers=click.option(
        "--prometheus-header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        help="A header to send, such as X-Scope-OrgID. Repeatable.",
    ),
    ca_file=click.option(
        "--prometheus-ca",
        "ca_file",
        type=click.Path(),
        metavar="FILE",
        help="The certificate authority to trust.",
    ),
    cluster_label=click.option(
        "--prometheus-cluster",
        "cluster_label",
        metavar="[LABEL=]NAME",
        help="Which cluster, in a store that holds several.",
    ),
    window=click.option(
        "--window", type=Duration(), help="How much history to use.  [default: 7d]"
    ),
)
