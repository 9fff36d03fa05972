"""A proposal goes through `fit`."""

from tests.support.objects import deployment, node, owned_by, pod, pod_spec, quota
from tests.support.usage import size

KRR = "--policy", "krr"


def running(name, cpu):
    spec = pod_spec(cpu, "115Mi")
    owner = owned_by("Deployment", name)
    return deployment(name, spec), pod(
        f"{name}-1", spec, node="small", labels={"app": name}, **owner
    )


def on_one_core(usage, *objects):
    series = {name: (cpu, 100) for name, cpu in usage.items()}
    return size(series, *objects, flags=KRR, nodes=[node("small", "1", "4Gi")])


def verdicts(run):
    return {name: (check["current"], check["proposed"]) for name, check in run.json["fit"].items()}


def test_a_proposal_with_room_to_roll_out_passes():
    run = on_one_core({"api": 500}, *running("api", "100m"))

    assert (run.code, verdicts(run)) == (0, dict.fromkeys(("steady", "rollout"), ("pass", "pass")))


def test_increases_that_fit_alone_but_not_together_fail():
    run = on_one_core({"a": 600, "b": 600}, *running("a", "100m"), *running("b", "100m"))

    assert (run.code, verdicts(run)["steady"]) == (1, ("pass", "fail"))


def test_an_increase_that_leaves_no_room_for_the_surge_fails():
    run = on_one_core({"api": 800}, *running("api", "300m"))

    assert verdicts(run) == {"steady": ("pass", "pass"), "rollout": ("pass", "fail")}
    assert (run.code, run.finding("rollout-stuck")["severity"]) == (1, "error")


def test_a_rollout_that_was_stuck_before_is_only_a_warning():
    run = on_one_core({"api": 600}, *running("api", "900m"))

    assert verdicts(run)["rollout"] == ("fail", "fail")
    assert (run.code, run.finding("rollout-stuck")["severity"]) == (0, "warning")


def test_a_quota_counts():
    run = on_one_core({"api": 500}, *running("api", "100m"), quota({"requests.cpu": "400m"}))

    assert (run.code, verdicts(run)["steady"]) == (1, ("pass", "fail"))
