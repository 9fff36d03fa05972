"""Against a real API server: its RBAC, its pages, its tokens, its kubelets and Prometheus."""

import gzip
import json
from pathlib import Path

import pytest

from tests.load.repository.helpers import TEMPLATE, chart
from tests.support.objects import (
    MI,
    api_object,
    autoscaler,
    container,
    cron_job,
    deployment,
    limit_range,
    pod,
    pod_spec,
    quota,
    save,
)
from tests.support.paths import ROOT

pytestmark = pytest.mark.cluster

DEPLOY = ROOT / "deploy"
SECRET = "hunter2"
FILLERS = 520  # more than one page


def answer(lab, *arguments):
    done = lab.kuberoom(*arguments, "-o", "json")
    assert (done.stderr, done.returncode in {0, 1, 3}) == ("", True)
    return json.loads(done.stdout)


def unread(report):
    return {f["subject"] for f in report["findings"] if f["code"] in {"forbidden", "not-listed"}}


def grant(lab, user, role, namespace=None, *, to):
    """Bind the role, and wait until the user may do `to`."""
    binding = ["rolebinding", "-n", namespace] if namespace else ["clusterrolebinding"]
    lab.kubectl("create", *binding, f"{user}-{role.partition('=')[2]}", role, "--user", user)
    question = ["auth", "can-i", *to.split(), "--as", user, "-n", namespace or "default"]
    lab.wait_for("the binding", lambda: lab.kubectl(*question, check=False).returncode == 0)


@pytest.fixture(scope="module")
def lab(control_plane):
    lab = control_plane
    lab.add_node("a", {"cpu": "4", "memory": "8Gi"}, labels={"pool": "main"})
    lab.add_node("full", {"cpu": "1", "memory": "1Gi", "pods": str(FILLERS)})
    lab.add_namespace("shop")
    telling = container("500m", "256Mi", env=[{"name": "KEY", "value": SECRET}], args=[SECRET])
    spec = {"containers": [telling], "nodeSelector": {"pool": "main"}}
    lab.apply(
        deployment("web", spec, namespace="shop", replicas=2),
        autoscaler("web", 2, 5, namespace="shop"),
        cron_job("yearly", spec, "0 3 29 2 *", namespace="shop"),
        limit_range({"defaultRequest": {"cpu": "50m"}}, namespace="shop"),
        api_object("v1", "Secret", "login", "shop", stringData={"key": SECRET}),
    )
    fillers = [pod(f"p{n}", pod_spec("1m", "1Mi"), node="full") for n in range(FILLERS)]
    lab.kubectl("create", "--validate=false", "-f-", input="\n".join(map(json.dumps, fillers)))
    lab.wait_for(
        "the pods of web",
        lambda: (
            [p["spec"].get("nodeName") for p in lab.get("pods", "-n=shop")["items"]] == ["a"] * 2
        ),
    )
    lab.apply(quota({"requests.cpu": "2"}, namespace="shop"))
    lab.wait_for("the quota", lambda: lab.get("quota/quota", "-n=shop")["status"].get("used"))
    lab.kubectl("apply", "-f", DEPLOY / "reader.yaml")
    grant(lab, "reader", "--clusterrole=kuberoom-reader", to="list pods")
    grant(lab, "tenant", "--clusterrole=kuberoom-reader", "shop", to="list pods")
    return lab


@pytest.fixture
def release():
    return Path(save("app.json", deployment("new", pod_spec(memory="64Mi"), replicas=3))).resolve()


def test_every_page_is_counted(lab):
    requested = {node["name"]: node["requested"] for node in answer(lab, "nodes")["nodes"]}

    assert requested["a"] == {"cpu": 1000, "memory": 512 * MI, "pods": 2}
    assert requested["full"] == {"cpu": FILLERS, "memory": FILLERS * MI, "pods": FILLERS}


def test_the_shipped_role_is_enough_and_allows_nothing_else(lab, release):
    report = answer(lab, "fit", release, "-n", "shop", "--as", "reader")

    assert (report["verdict"], unread(report)) == ("pass", set())
    assert report == answer(lab, "fit", release, "-n", "shop")
    assert answer(lab, "snapshot", Path.cwd() / "saved.gz", "--as", "reader")["unread"] == []
    for action in ("list secrets", "list configmaps", "create pods", "patch nodes"):
        refused = lab.kubectl("auth", "can-i", *action.split(), "--as", "reader", check=False)
        assert refused.stdout.strip() == "no"


def test_a_tenant_gets_totals_and_the_rules_to_ask_for(lab, release):
    tenant = ["-n", "shop", "--as", "tenant", "--context", "kubelab"]

    footprint, fit = (answer(lab, command, release, *tenant) for command in ("footprint", "fit"))

    assert footprint["scenarios"]["steady"]["cpu"] == 3 * 50
    assert fit["verdict"] == "unknown"
    assert {"nodes", "pods"} <= unread(fit)
    assert not {"deployments", "resourcequotas", "limitranges"} & unread(fit)


def test_a_service_accounts_token_works_and_a_wrong_one_is_not_shown(lab):
    account = "system:serviceaccount:shop:default"
    grant(lab, account, "--clusterrole=kuberoom-reader", to="list pods")
    config, path = json.loads(lab.kubeconfig.read_text()), Path("config").resolve()
    token = lab.kubectl("create", "token", "default", "-n", "shop").stdout.strip()

    def nodes_with(token):
        config["users"][0]["user"] = {"token": token}
        path.write_text(json.dumps(config))
        return lab.kuberoom("nodes", "--kubeconfig", path)

    assert nodes_with(token).returncode == 0
    refused = nodes_with(token[:-8])
    assert (refused.returncode, refused.stdout, "401" in refused.stderr) == (2, "", True)
    assert token[:40] not in refused.stderr


def test_a_wrong_identity_is_not_taken_for_a_missing_rule(lab):
    config, path = json.loads(lab.kubeconfig.read_text()), Path("config").resolve()
    token = lab.kubectl("create", "token", "default", "-n", "shop").stdout.strip()
    mistakes = [({}, "no credentials"), ({"token": token, "as": "reader"}, "may not act as")]

    for user, words in mistakes:
        config["users"][0]["user"] = user
        path.write_text(json.dumps(config))
        refused = lab.kuberoom("nodes", "--kubeconfig", path)

        assert (refused.returncode, refused.stdout) == (2, "")
        assert words in refused.stderr


@pytest.mark.parametrize("user", [[], ["--as", "tenant"]], ids=["admin", "tenant"])
def test_a_snapshot_replays_and_holds_no_secret(lab, release, user):
    saved = Path("saved.gz").resolve()
    answer(lab, "snapshot", saved, "-n", "shop", *user)

    assert SECRET.encode() not in gzip.decompress(saved.read_bytes())
    for question in (["nodes"], ["footprint", release], ["fit", release], ["fit"]):
        live = answer(lab, *question, "-n", "shop", "--explain", "--context", "kubelab", *user)
        assert answer(lab, *question, "-n", "shop", "--explain", "--cluster", saved) == live


def test_the_optional_roles_open_kubelets_and_prometheus(start_lab):
    lab, saved = start_lab(nodes=1, prometheus=True), Path("saved.gz").resolve()
    lab.kubectl("apply", "-n", "monitoring", "-f", DEPLOY)
    lab.apply(deployment("idle", {"containers": [container("90m", command=["sleep", "999"])]}))
    grant(lab, "reader", "--clusterrole=kuberoom-reader", to="list pods")
    assert "KubeletReading" not in answer(lab, "snapshot", saved, "--as", "reader")["objects"]

    proxy = "--subresource=proxy"
    grant(lab, "reader", "--clusterrole=kuberoom-kubelets", to=f"get nodes {proxy}")
    grant(lab, "reader", "--role=kuberoom-prometheus", "monitoring", to=f"get services {proxy}")
    usage = ["--prometheus-service", "monitoring/prometheus", "--window", "10m", "--as", "reader"]

    def replayed():
        done = lab.kuberoom("snapshot", saved, *usage)
        offline = ["rightsize", "-n", "default", "--cluster", saved]
        return done.returncode == 0 and answer(lab, *offline)["containers"]

    containers = lab.wait_for("usage in a snapshot", replayed, seconds=90)

    assert [(c["workload"], c["current"]["cpu"]) for c in containers] == [("idle", 90)]
    again = answer(lab, "snapshot", saved.with_name("again.gz"), "--cluster", saved)
    assert again["hasUsage"]
    assert (again["objects"]["KubeletReading"], again["objects"]["KubeletSettings"]) == (1, 1)


def test_a_chart_sees_the_servers_version_and_kinds_live_and_from_a_snapshot(lab, tmp_path):
    # By default Helm knows API versions, but no kinds.
    has = ".Capabilities.APIVersions.Has"
    both = f'(and ({has} "v1/Pod") ({has} "batch/v1/Job"))'
    replicas = f"ternary .Capabilities.KubeVersion.Minor 1 {both}"
    folder = chart(str(tmp_path / "c"), TEMPLATE.replace(".Values.replicas", replicas))
    minor = json.loads(lab.kubectl("get", "--raw", "/version").stdout)["minor"]
    saved = str(tmp_path / "saved.json.gz")
    answer(lab, "snapshot", saved)
    for where in (["--kubeconfig", str(lab.kubeconfig)], ["--cluster", saved]):
        assert answer(lab, "footprint", folder, *where)["scenarios"]["steady"]["pods"] == int(minor)
