import numpy as np
import pytest

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI, node, save
from tests.support.prometheus import CPU, DAY, MEMORY, History, running_prometheus


def add_node(history, name, memory, cores):
    """The pods swing by gigabytes, which must not show in the result."""

    def pods(ages):
        return (2000 + 1500 * np.sin(ages / DAY)).round() * MI

    root, kubepods = {"node": name, "id": "/"}, {"node": name, "id": "/kubepods.slice"}
    history.gauge(MEMORY, root, lambda ages: pods(ages) + memory(ages) * MI)
    history.gauge(MEMORY, kubepods, pods)
    history.counter(CPU, root, 2 + cores)
    history.counter(CPU, kubepods, 2)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    history = History(days=7)
    add_node(history, "web-1", lambda ages: np.where(ages == 3 * DAY, 880, 500), 0.06)
    add_node(history, "db-1", lambda ages: 200, 0.21)
    history.container("shop", "web-0", 0.1, 100 * MI)
    with running_prometheus(history.backfill(tmp_path_factory.mktemp("history"))) as address:
        yield address


def reserved(run):
    (platform,) = run.json["platforms"].values()
    return platform["kubeReserved"]["cpu"], platform["kubeReserved"]["memory"] // MI


def cluster():
    return save("cluster.json", node("web-1", labels={"pool": "web"}), node("db-1"))


def test_a_week_gives_each_resource_at_its_worst_node(url):
    run = kuberoom_json("reserve", "derive", "--prometheus-url", url, "--platform", "prod")

    # 1.5 x 210m is 315m; 1.25 x the one scrape of 880Mi is 1100Mi.
    assert (run.code, reserved(run)) == (0, (350, 1120))
    assert run.json["platforms"]["prod"]["systemReserved"]["memory"] == 0


def test_a_selector_picks_the_nodes(url):
    options = ("--prometheus-url", url, "--cluster", cluster(), "-l", "pool=web")

    assert reserved(kuberoom_json("reserve", "derive", *options)) == (100, 1120)


def test_a_short_window_misses_the_peak_and_says_so(url):
    run = kuberoom_json("reserve", "derive", "--prometheus-url", url, "--window", "6h")

    assert (reserved(run), "few-samples" in run.codes) == ((350, 640), True)


def test_a_snapshot_replays_its_history(url):
    taken = kuberoom("snapshot", "saved.json", "--cluster", cluster(), "--prometheus-url", url)
    assert taken.code == 0, taken.err

    assert reserved(kuberoom_json("reserve", "derive", "--cluster", "saved.json")) == (350, 1120)


def test_a_store_without_the_root_cgroup_names_what_is_missing(url):
    run = kuberoom("reserve", "derive", "--prometheus-url", url, "--prometheus-cluster", "other")

    run.assert_refused('id="/"')
