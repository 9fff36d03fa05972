"""The host's use where the scraper drops the cgroups that belong to no pod."""

import numpy as np
import pytest

from kuberoom.formats.settings import Settings
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.usage import load_usage
from tests.support.command import kuberoom_json
from tests.support.objects import MI, node, save
from tests.support.prometheus import (
    CPU,
    DAY,
    MEMORY,
    History,
    running_prometheus,
    running_victoria_metrics,
)

# Each is a cluster in one store, whose nodes "one" and "two" have these last bytes of an address.
NODES = {"one": 1, "two": 2}
TOTAL = 16_000 * MI


def in_pods(ages):
    return (2000 + 1500 * np.sin(ages / DAY)).round() * MI


def in_use(number):
    """The hosts use 500Mi and 1000Mi, and 300Mi more in one scrape."""
    return lambda ages: in_pods(ages) + 100 * MI + (500 * number + 300 * (ages == DAY)) * MI


def add_containers(history, **labels):
    """They use 2 cores together. One is scraped twice."""
    history.container("shop", f"web-{labels['number']}", 1.5, in_pods, **labels)
    for job in ("kubelet", "cadvisor"):
        history.container("shop", f"db-{labels['number']}", 0.5, 100 * MI, job=job, **labels)


def add_exporter(history, number, labels, *, trimmed=False):
    for cpu in "01":
        modes = {"user": 1, "system": 0.1 * number, "idle": 0.3, "iowait": 0.2, "steal": 0.1}
        for mode, rate in modes.items():
            history.counter("node_cpu_seconds_total", {**labels, "cpu": cpu, "mode": mode}, rate)
    used = in_use(number)
    fields = {"MemTotal_bytes": TOTAL, "MemAvailable_bytes": lambda ages: TOTAL - used(ages)}
    if not trimmed:
        fields |= {
            # It leaves out the pods' active file pages, which their working sets include.
            "MemAvailable_bytes": lambda ages: TOTAL - used(ages) + 400 * MI,
            "MemFree_bytes": lambda ages: TOTAL - used(ages) - (3000 + 200 + 1024) * MI,
            "Inactive_file_bytes": 3000 * MI,
            "SReclaimable_bytes": 200 * MI,
            "HugePages_Total": 512,
            "Hugepagesize_bytes": 2 * MI,
        }
    for name, value in fields.items():
        history.gauge(f"node_memory_{name}", labels, value)


def add_node(history, name, number):
    def containers(cluster, **labels):
        add_containers(history, cluster=cluster, number=str(number), **labels)
        return {"cluster": cluster}

    exporter = {"instance": f"10.0.0.{number}:9100"}
    kubelet = {"node": name, "instance": f"10.0.0.{number}:10250"}
    add_exporter(history, number, containers("by-address", **kubelet) | exporter)
    add_exporter(history, number, containers("by-name", instance=name) | exporter | {"node": name})
    add_exporter(history, number, containers("trimmed", **kubelet) | exporter, trimmed=True)
    labels = containers("by-uname", node=name) | exporter
    add_exporter(history, number, labels)
    history.gauge("node_uname_info", {**labels, "nodename": name}, 1)
    labels = containers("kubelet-resource", **kubelet) | kubelet
    history.counter("node_cpu_usage_seconds_total", labels, 2 + 0.2 * number)
    history.gauge("node_memory_working_set_bytes", labels, in_use(number))
    labels = containers("root-alone", **kubelet) | kubelet | {"id": "/"}
    history.counter(CPU, labels, 2 + 0.2 * number)
    history.gauge(MEMORY, labels, in_use(number))
    containers("nothing", **kubelet)


@pytest.fixture(scope="module", params=["Prometheus", "VictoriaMetrics"])
def url(request, tmp_path_factory):
    history, folder = History(days=2), tmp_path_factory.mktemp("hosts")
    for name, number in NODES.items():
        add_node(history, name, number)
    if request.param == "Prometheus":
        server = running_prometheus(history.backfill(folder))
    else:
        server = running_victoria_metrics(history, folder)
    with server as address:
        yield address


@pytest.mark.parametrize(
    "cluster", ["by-address", "by-name", "by-uname", "trimmed", "kubelet-resource", "root-alone"]
)
def test_the_host_is_the_whole_node_less_its_containers(url, cluster):
    prometheus = Prometheus(url=url, cluster_label=cluster)

    usage = load_usage(prometheus, settings=Settings(), part="nodes")

    found = {host.name: (host.cpu.p95, host.memory.peak / MI) for host in usage.nodes}
    assert found == {"one": (200, 800), "two": (400, 1300)}


def budget(url, cluster):
    source = "--prometheus-url", url, "--prometheus-cluster", cluster
    return kuberoom_json("budget", "--cluster", save("all.json", *map(node, NODES)), *source)


def test_a_budget_has_its_host_line_from_node_exporter(url):
    (host,) = (line for line in budget(url, "by-address").json["lines"] if line["name"] == "host")

    assert (host["current"], host["complete"]) == ({"cpu": 600, "memory": 2100 * MI}, True)


def test_with_no_series_of_a_whole_node_the_charts_values_are_named(url):
    remedy = budget(url, "nothing").finding("host-unmeasured")["remedy"]

    assert "kubelet.serviceMonitor.cAdvisorMetricRelabelings" in remedy
    assert "dropEmptyContainerLabels" in remedy
