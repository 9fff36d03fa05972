"""Admission against a real API server: its plugins, a mutating webhook and a policy."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.objects import (
    api_object,
    container,
    controller,
    cron_job,
    deployment,
    pod_spec,
    quota,
    save,
)
from tests.support.paths import ROOT
from tests.support.pod_security import CASES

pytestmark = pytest.mark.cluster

ADMISSION = "admissionregistration.k8s.io/v1"
NEW_PODS = {
    "apiGroups": [""],
    "apiVersions": ["v1"],
    "operations": ["CREATE"],
    "resources": ["pods"],
}
DRY = "--server-dry-run"


def only_in(namespace):
    return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}


def fit(lab, *objects, flags=()):
    source = [save("source.json", *objects)] if objects else []
    done = lab.kuberoom("fit", *source, *flags, "-o", "json", cwd=Path.cwd())
    assert done.stderr == ""
    return json.loads(done.stdout)


def said(report, code):
    return " ".join(f["message"] for f in report["findings"] if f["code"] == code)


def try_pod(lab, namespace, spec):
    body = json.dumps(api_object("v1", "Pod", "probe", namespace, spec=spec))
    return lab.kubectl("create", "--dry-run=server", "-o=json", "-f-", input=body, check=False)


def webhook(namespace, port, certificate):
    trusted = base64.b64encode(certificate.read_bytes()).decode()
    hook = {
        "name": "proxy.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{port}", "caBundle": trusted},
        "rules": [NEW_PODS],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    hooks = [hook | only_in(namespace)]
    return api_object(ADMISSION, "MutatingWebhookConfiguration", namespace, webhooks=hooks)


@pytest.fixture(scope="module")
def lab(control_plane, tmp_path_factory):
    """One node of 4 CPUs. In `mesh` a webhook adds 2 CPUs; in `strict` a policy wants an owner."""
    lab, folder = control_plane, tmp_path_factory.mktemp("webhook")
    lab.add_node("a", {"cpu": "4", "memory": "8Gi"})
    for name in ("mesh", "strict", "broken", "shop"):
        lab.add_namespace(name)
    certificate, key = folder / "crt", folder / "key"
    request = "openssl req -x509 -nodes -subj /CN=webhook -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    lab.popen([sys.executable, ROOT / "tests/support/webhook.py", "9443", certificate, key])
    rule = {
        "expression": "object.spec.containers.all(c, has(c.env) && c.env[0].name == 'OWNER')",
        "message": "every container must name its OWNER",
    }
    policy = {"matchConstraints": {"resourceRules": [NEW_PODS]}, "validations": [rule]}
    binding = {
        "policyName": "owner",
        "validationActions": ["Deny"],
        "matchResources": only_in("strict"),
    }
    lab.apply(
        webhook("mesh", 9443, certificate),
        webhook("broken", 9444, certificate),
        api_object(ADMISSION, "ValidatingAdmissionPolicy", "owner", spec=policy),
        api_object(ADMISSION, "ValidatingAdmissionPolicyBinding", "owner", spec=binding),
    )
    lab.wait_for("the webhook", lambda: '"proxy"' in try_pod(lab, "mesh", pod_spec()).stdout)
    lab.wait_for("the policy", lambda: "OWNER" in try_pod(lab, "strict", pod_spec()).stderr)
    return lab


def test_a_dry_run_judges_the_pod_that_the_webhook_returns_and_stores_nothing(lab):
    web = deployment("web", pod_spec("2500m"), namespace="mesh", strategy={"type": "Recreate"})

    report = fit(lab, web, flags=[DRY])

    assert (fit(lab, web)["verdict"], report["verdict"]) == ("pass", "fail")
    assert report["requested"]["cpu"] == 4500
    assert "proxy" in said(report, "mutated-pods")
    assert lab.get("pods", "-n", "mesh")["items"] == []


def test_a_policy_sees_the_whole_template_of_every_kind(lab):
    mount = [{"name": "data", "mountPath": "/data"}]
    owned = container("100m", env=[{"name": "OWNER", "value": "me"}])
    claim = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"]}}
    spec, flags = {"containers": [owned]}, [DRY, "-n", "strict"]

    refused = fit(lab, deployment("web", pod_spec("1")), flags=flags)
    admitted = fit(
        lab,
        api_object("v1", "ServiceAccount", "web"),
        deployment("web", spec | {"serviceAccountName": "web"}),
        controller("DaemonSet", "agent", spec),
        cron_job("report", spec, "0 3 * * *"),
        flags=flags,
    )
    stateful = {"containers": [owned | {"volumeMounts": mount}]}
    database = controller("StatefulSet", "db", stateful, volumeClaimTemplates=[claim])

    assert "must name its OWNER" in said(refused, "pod-refused")
    assert (admitted["verdict"], said(admitted, "no-dry-run")) == ("pass", "")
    report = fit(lab, database, flags=flags)
    assert said(report, "pod-refused") + said(report, "no-dry-run") == ""


def test_a_failing_webhook_is_unknown_and_a_missing_namespace_is_only_said(lab):
    broken = fit(lab, deployment("web", pod_spec("1"), namespace="broken"), flags=[DRY])
    missing = fit(lab, deployment("web", pod_spec("1"), namespace="later"), flags=[DRY])

    assert (broken["verdict"], missing["verdict"]) == ("unknown", "pass")
    assert "not found" in said(missing, "no-dry-run")


def test_the_reader_carries_on_and_the_optional_role_is_enough(lab):
    def allowed(*action):
        question = ["auth", "can-i", *action, "-n", "strict", "--as", "ann"]
        lab.wait_for("the role", lambda: lab.kubectl(*question, check=False).returncode == 0)

    web, flags = deployment("web", pod_spec("1")), [DRY, "-n", "strict", "--as", "ann"]
    roles = ROOT / "deploy/reader.yaml", ROOT / "deploy/optional-dry-run.yaml"
    lab.kubectl("apply", "-n", "strict", "-f", roles[0], "-f", roles[1])
    lab.kubectl(
        "create", "clusterrolebinding", "ann", "--clusterrole=kuberoom-reader", "--user=ann"
    )
    allowed("list", "pods")
    report = fit(lab, web, flags=flags)
    assert (report["verdict"], "may not create" in said(report, "no-dry-run")) == ("pass", True)

    lab.kubectl(
        "create", "rolebinding", "ann", "--role=kuberoom-dry-run", "--user=ann", "-n=strict"
    )
    allowed("create", "pods")
    assert fit(lab, web, flags=flags)["verdict"] == "fail"


def test_the_pod_security_cases_are_what_the_api_server_does(lab):
    names = {case: f"level-{case}" for case in CASES}
    lab.apply(
        *(api_object("v1", "Namespace", names[c], metadata={"labels": CASES[c][1]}) for c in CASES)
    )
    lab.wait_for(
        "the accounts",
        lambda: (
            set(names.values())
            <= {a["metadata"]["namespace"] for a in lab.get("sa", "-A")["items"]}
        ),
    )
    pods = (api_object("v1", "Pod", case, names[case], spec=CASES[case][0]) for case in CASES)

    done = lab.kubectl(
        "create",
        "--dry-run=server",
        "-o=name",
        "-f",
        Path(save("pods.json", *pods)).resolve(),
        check=False,
    )

    admitted = {case for case, (_, _, is_admitted) in CASES.items() if is_admitted}
    assert {name.removeprefix("pod/") for name in done.stdout.split()} == admitted
    assert done.stderr.count("violates PodSecurity") == len(CASES) - len(admitted)


def test_the_contexts_namespace_is_named_only_where_it_changes_the_answer(lab):
    lab.apply(quota({"requests.cpu": "1"}, namespace="shop"))
    copy = Path("kubeconfig").resolve()
    copy.write_text(lab.kubectl("config", "view", "--flatten").stdout)
    lab.kubectl("--kubeconfig", copy, "config", "set-context", "--current", "--namespace=shop")

    def note(cpu, *flags):
        report = fit(lab, deployment("web", pod_spec(cpu)), flags=["--kubeconfig", copy, *flags])
        return said(report, "context-namespace")

    assert "shop, steady would be fail" in note("1500m")
    assert note("100m") == note("1500m", "-n", "default") == ""


def test_a_healthy_cluster_has_a_definite_verdict_and_shows_its_webhook(lab):
    lab.apply(
        api_object("v1", "ServiceAccount", "web", "mesh"),
        deployment(
            "web",
            pod_spec("100m", serviceAccountName="web"),
            namespace="mesh",
            strategy={"type": "Recreate"},
        ),
        deployment("plain", pod_spec("100m"), replicas=2),
        controller("StatefulSet", "db", pod_spec("100m")),
        controller("DaemonSet", "agent", pod_spec("100m")),
    )
    lab.wait_for(
        "the pods",
        lambda: sum("nodeName" in p["spec"] for p in lab.get("pods", "-A")["items"]) == 5,
    )

    for flags in [], [DRY]:
        report = fit(lab, flags=flags)
        assert (report["verdict"], report["notChecked"]) == ("pass", [])
        assert {f["subject"] for f in report["findings"] if f["code"] == "mutated-pods"} == {
            "Deployment/mesh/web"
        }
    # 1500m is free, and the new pod needs 100m and the 2 CPUs that its neighbour got.
    assert fit(lab, deployment("new", pod_spec("100m"), namespace="mesh"))["verdict"] == "fail"
