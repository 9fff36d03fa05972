"""The ratchet, the reserve, and the comparison of two versions."""

import pytest

from tests.analysis.footprint.gate import BASELINE, CHECK, FROZEN, UPDATE, check, only, web
from tests.analysis.footprint.helpers import (
    HELM_RELEASE,
    SHOP_YAML,
    footprint,
    hook,
    knative_service,
)
from tests.support.command import kuberoom, kuberoom_json, settings
from tests.support.objects import (
    MI,
    autoscaler,
    container,
    controller,
    cron_job,
    deployment,
    job,
    limit_range,
    pod_spec,
    save,
    sidecar,
)
from tests.support.paths import SAMPLES

FROZEN_2 = SAMPLES / "baseline-v2.toml"


def defaults(cpu):
    return limit_range({"defaultRequest": {"cpu": cpu}})


GROWTH = {
    "a millicore": (
        [web()],
        [web("101m")],
        "container app, resources.requests.cpu grew from 100m to 101m",
    ),
    "a byte": (
        [web()],
        [web(memory=64 * MI + 1)],
        "container app, resources.requests.memory grew from 64Mi to 67108865B",
    ),
    "a replica": ([web()], [web(replicas=2)], "replicas grew from 1 to 2"),
    "a limit that stands in": (
        [only(limits={"cpu": "1"})],
        [only(limits={"cpu": "2"})],
        "container app, resources.limits.cpu grew from 1000m to 2000m",
    ),
    "a LimitRange default": (
        [web(None), defaults("1")],
        [web(None), defaults("2")],
        "container app, resources.requests.cpu from LimitRange limits grew from 1000m to 2000m",
    ),
    "a new resource": (
        [web()],
        [only(cpu="100m", memory="64Mi", requests={"ephemeral-storage": "1Mi"})],
        "container app, resources.requests.ephemeral-storage grew from none to 1Mi",
    ),
    "a new sidecar": (
        [web()],
        [web(spec={"initContainers": [sidecar("5m")]})],
        "container sidecar, resources.requests.cpu grew from none to 5m",
    ),
    "an init container that stays": (
        [web(spec={"initContainers": [container("5m", name="sidecar")]})],
        [web(spec={"initContainers": [sidecar("5m")]})],
        "container sidecar, restartPolicy: Always grew from 0 to 1",
    ),
    "a pod-level request": (
        [web()],
        [web(spec={"resources": {"requests": {"cpu": "1"}}})],
        "spec.resources.requests.cpu grew from none to 1000m",
    ),
    "only the surge": (
        [web(replicas=4)],
        [web(replicas=4, strategy={"rollingUpdate": {"maxSurge": 2}})],
        "maxSurge grew from 1 to 2",
    ),
    "only the ceiling": (
        [web(), autoscaler("web", 1, 3)],
        [web(), autoscaler("web", 1, 4)],
        "maxReplicas grew from 3 to 4",
    ),
    "only the jobs": (
        [job("web", pod_spec("1"))],
        [job("web", pod_spec("1"), parallelism=3)],
        "parallelism grew from 1 to 3",
    ),
    "only a hook": (
        [job("web", pod_spec("1"), metadata=hook("pre-upgrade"))],
        [job("web", pod_spec("2"), metadata=hook("pre-upgrade"))],
        "container app, resources.requests.cpu grew from 1000m to 2000m",
    ),
    "a ceiling taken away": (
        [knative_service(max_scale="3")],
        [knative_service()],
        "maxReplicas grew from 3 to no ceiling",
    ),
    "a pod that scales from zero without a ceiling": (
        [knative_service(initial_scale="0")],
        [knative_service("200m", initial_scale="0")],
        "container container-0, resources.requests.cpu grew from 100m to 200m",
    ),
}


@pytest.mark.parametrize(("before", "after", "cause"), GROWTH.values(), ids=list(GROWTH))
def test_growth_fails_and_names_its_field(before, after, cause):
    run = check(before, after)
    assert (run.code, run.json["verdict"]) == (1, "fail")
    assert run.finding("workload-grew")["message"] == f"{cause}."
    assert footprint(*before, flags=CHECK).code == 0


def test_only_what_adds_to_a_grown_total_is_blamed():
    def other(init):
        spec = pod_spec("1", "1Gi", initContainers=[container(init, name="init")])
        return deployment("other", spec)

    run = check([web(), other("1m")], [web("101m"), other("2m")])
    blamed = [f["subject"] for f in run.json["findings"] if f["code"] == "workload-grew"]
    assert blamed == ["Deployment/default/web"]


def test_a_new_workload_is_growth_even_if_it_requests_nothing():
    run = check([web()], [web(), controller("StatefulSet", "db", pod_spec())])
    assert (run.code, run.finding("workload-grew")["subject"]) == (1, "StatefulSet/default/db")


def test_shrinking_one_resource_does_not_pay_for_another():
    assert check([web()], [web("1m", "65Mi")]).code == 1


def test_requests_may_move_between_workloads():
    def pair(first, second):
        return [web(first), deployment("api", pod_spec(second, "1Mi"))]

    run = check(pair("1", "2"), pair("2", "1"))
    assert (run.code, run.codes) == (0, [])


def test_shrinking_passes_even_strictly_and_offers_to_tighten():
    assert "--update" in check([web()], [web("99m")]).finding("baseline-loose")["remedy"]
    assert footprint(web("99m"), flags=[*CHECK, "--strict"]).code == 0
    footprint(web("99m"), flags=UPDATE)
    assert footprint(web(), flags=CHECK).code == 1


def test_a_ceiling_lowered_by_hand_binds():
    footprint(web(), flags=UPDATE)
    BASELINE.write_text(BASELINE.read_text().replace('{ cpu = "100m"', '{ cpu = "90m"', 1))
    run = footprint(web(), flags=CHECK)
    assert run.code == 1
    assert "steady cpu 90m to 100m (+10m)" in run.finding("footprint-grew")["message"]


def test_a_lower_bound_is_never_recorded():
    run = footprint(web(), HELM_RELEASE, flags=UPDATE)
    assert (run.code, BASELINE.exists()) == (3, False)
    assert "baseline-not-updated" in run.codes
    footprint(web(), flags=UPDATE)
    recorded = BASELINE.read_bytes()
    assert footprint(HELM_RELEASE, flags=UPDATE).code == 3
    assert BASELINE.read_bytes() == recorded


def test_a_lower_bound_can_fail_but_neither_pass_nor_tighten():
    run = check([web()], [web("1m"), HELM_RELEASE])
    assert run.code == 3
    assert "baseline-loose" not in run.codes
    assert footprint(web("2"), HELM_RELEASE, flags=CHECK).code == 1


def test_a_missing_baseline_is_an_error():
    footprint(web(), flags=CHECK).assert_refused("b.toml", "--update")
    footprint(web(), flags=["--update"]).assert_refused("--baseline")


def test_a_baseline_cut_at_any_line_is_refused():
    lines = FROZEN.read_text().splitlines(keepends=True)
    for kept in range(len(lines)):
        BASELINE.write_text("".join(lines[:kept]))
        kuberoom("footprint", SHOP_YAML, *CHECK).assert_refused("b.toml", "damaged")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('cpu = "2150m"', 'cpu = "lots"'),
        ('cpu = "2150m"', 'cpu = "-1"'),
        ('cpu = "2150m", ', ""),
        ("ceilings.jobs", "ceilings.job"),
        ("ceilings.steady", "<<<<<<< HEAD\nceilings.steady"),
        ("version = 1", ""),
        ("version = 1", "version = 0"),
    ],
)
def test_a_damaged_baseline_is_refused_until_it_is_recorded_again(old, new):
    BASELINE.write_text(FROZEN.read_text().replace(old, new))
    kuberoom("footprint", SHOP_YAML, *CHECK).assert_refused("b.toml", "damaged")
    assert kuberoom("footprint", SHOP_YAML, *UPDATE).code == 0
    assert BASELINE.read_text() == FROZEN_2.read_text()


@pytest.mark.parametrize(
    ("text", "phrase"),
    [(FROZEN.name, "upgrade kuberoom"), ("replicas: 3\n", "not a baseline")],
    ids=["a newer version", "some other file"],
)
def test_update_leaves_alone_what_is_not_ours_to_replace(text, phrase):
    if text == FROZEN.name:
        text = FROZEN.read_text().replace("version = 1", "version = 3")
    BASELINE.write_text(text)
    footprint(web(), flags=UPDATE).assert_refused(phrase)
    footprint(web(), flags=CHECK).assert_refused("b.toml")
    assert BASELINE.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("frozen", [FROZEN, FROZEN_2], ids=["1", "2"])
def test_each_version_is_read_however_it_was_saved(frozen, encoding):
    BASELINE.write_text(frozen.read_text(), encoding, newline="\r\n")
    run = kuberoom_json("footprint", SHOP_YAML, *CHECK)
    assert (run.code, run.json["baseline"]["totals"], run.json["baseline"]["changes"]) == (
        0,
        [],
        [],
    )


def test_the_file_does_not_depend_on_the_order_of_the_input_and_holds_odd_names():
    gpu = {"containers": [container(name='a."b', limits={"nvidia.com/gpu": 1})]}
    objects = [web(), deployment("z.é", gpu), cron_job("c", pod_spec("1"), "@daily")]
    footprint(*objects, flags=UPDATE)
    recorded = BASELINE.read_bytes()
    assert footprint(*objects[::-1], flags=CHECK).code == 0
    footprint(*objects[::-1], flags=UPDATE)
    assert BASELINE.read_bytes() == recorded


def test_the_distance_to_a_reserve_warns_and_strict_fails():
    source, reserve = save("r.json", web("900m", "3136Mi")), ("--reserve", "cpu=1,memory=3Gi")
    run = kuberoom_json("footprint", source, *reserve)
    assert (run.code, run.json["reserve"]["left"]) == (0, {"cpu": 100, "memory": -64 * MI})
    assert "64Mi over" in run.finding("over-reserve")["message"]
    assert "100m under" in kuberoom("footprint", source, *reserve).out
    assert kuberoom("footprint", source, *reserve, "--strict").code == 1
    assert kuberoom("footprint", source, "--reserve", "memory=3136Mi", "--strict").code == 0
    kuberoom("footprint", source, "--reserve", "memory=3GB").assert_refused("--reserve", "3Gi")


def test_the_envelopes_overhead_is_the_reserve_unless_the_flag_is_given():
    assert footprint(web(memory="3136Mi")).json["reserve"] is None
    settings('envelope.overhead = { cpu = "1", memory = "3Gi" }')
    assert "64Mi over" in footprint(web(memory="3136Mi")).finding("over-reserve")["message"]
    assert footprint(web(memory="3136Mi"), flags=["--reserve", "memory=4Gi"]).codes == []


def test_a_lower_bound_is_not_within_a_reserve():
    assert footprint(web(), HELM_RELEASE, flags=["--reserve", "cpu=9"]).code == 3


def test_against_shows_both_directions_in_markdown():
    old = save("old.json", web(), deployment("gone", pod_spec("5m", "1Mi")))
    arguments = "footprint", save("new.json", web("300m", "32Mi")), "--against", old
    run = kuberoom(*arguments, "-o", "markdown")
    assert run.code == 0
    assert run.out.startswith("**PASS**: It has grown since old.json: steady cpu 105m to 300m")
    assert "| steady | 1 (-1) | **300m (+195m)** | 32Mi (-33Mi) |" in run.out
    assert "| Deployment/default/web | app: requests.memory | 64Mi | 32Mi |" in run.out
    assert "| Deployment/default/gone | replicas | 1 | none |" in run.out
    assert kuberoom(*arguments, "--strict").code == 1


def test_an_old_version_that_cannot_be_counted_settles_nothing():
    run = footprint(web(), flags=["--against", save("old.json", web(), HELM_RELEASE)])
    assert run.code == 3
    assert run.finding("uncounted-pods")["subject"].endswith("in old.json")
    footprint(web(), flags=["--against", "gone.yaml"]).assert_refused("gone.yaml")
