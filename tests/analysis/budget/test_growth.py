"""Budgets and reviews of clusters whose pools can grow."""

from pathlib import Path

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import autoscaler, owned_by, pod, pod_spec, save
from tests.support.pools import api, members, node_pool

# Without these the host's own use is unknown, and a surge takes its turn with the autoscaler.
SETTINGS = '[[budget.item]]\nname = "os"\nreplaces = "host"\ncpu = "0"\nmemory = "0"\n'


def cluster(*more):
    """Two nodes of 4 CPU, and a workload that may grow from one pod of 3 CPU to five."""
    Path("kuberoom.toml").write_text(SETTINGS)
    running = pod("api-0", pod_spec("3", "1Gi"), node="general-0", **owned_by("Deployment", "api"))
    workload = [api(1, strategy={"type": "Recreate"}), running, autoscaler("api", 1, 5)]
    return "--cluster", save("cluster.json", *members("a", "b"), *workload, *more)


def test_it_holds_after_the_pool_grows_and_caps_nothing():
    budget = kuberoom_json("budget", *cluster(node_pool(limits={"cpu": "20"}))).json

    assert (budget["verdict"], budget["ceilings"], budget["remedies"]) == ("pass", [], [])
    assert [condition["kind"] for condition in budget["conditions"]] == ["pool-growth"]
    assert budget["summary"].endswith(
        "Everything fits after the node autoscaler adds 3 more nodes in general."
    )


def test_at_the_ceiling_a_cap_allows_for_the_nodes_that_can_be_added():
    budget = kuberoom_json("budget", *cluster(node_pool(limits={"cpu": "12"}))).json

    assert (budget["verdict"], budget["ceilings"][0]["proposed"]) == ("fail", 3)
    assert "general at its ceiling of 12 CPU" in budget["summary"]
    remedies = {remedy["kind"]: remedy["description"] for remedy in budget["remedies"]}
    assert "general can already grow" in remedies["cap-autoscalers"]
    assert remedies["raise-ceiling"] == "Raise the ceiling of general from 12 CPU to 20 CPU."


def test_without_the_node_pool_it_is_unknown_and_caps_nothing():
    run = kuberoom_json("budget", *cluster())

    assert (run.json["verdict"], run.json["ceilings"]) == ("unknown", [])
    assert "max_nodes" in run.finding("pool-unknown")["remedy"]


def test_a_review_says_that_the_pool_grows():
    run = kuberoom("review", *cluster(node_pool()), "--output-dir", "review")

    assert run.code == 0, run.err
    for page in (*Path("review").glob("*.md"), *Path("review").glob("*.html")):
        assert "3 more nodes in general" in page.read_text(encoding="utf-8")
    assert "3 more nodes in general" in " ".join(run.out.split())


def test_with_fixed_nodes_the_pool_does_not_grow_and_a_replay_remembers_that():
    flags = (*cluster(node_pool()), "--fixed-nodes")
    budget = kuberoom_json("budget", *flags).json
    first = kuberoom_json("review", *flags, "--output-dir", "review").json

    # Each of the two nodes holds one pod. Five pods of 3 CPU lack 7, which two nodes have.
    assert (budget["verdict"], budget["ceilings"][0]["proposed"]) == ("fail", 2)
    assert budget["remedies"][-1]["nodes"] == {"general-0": 2}
    assert first["budget"]["ceilings"] == budget["ceilings"]
    assert kuberoom_json("review", "--cluster", "review", "--output-dir", "again").json == first
