"""Each policy's arithmetic, worked out by hand, and what may overrule it."""

from pathlib import Path

import pytest

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    GI,
    MI,
    autoscaler,
    container,
    deployment,
    limit_range,
    owned_by,
    pod,
    pod_spec,
    sidecar,
)
from tests.support.usage import advice, proposed, size, usage_csv

REVIEW, KRR = ("--policy", "review"), ("--policy", "krr")


def burst(usual, high):
    return lambda row: high if row == 100 else usual


def hpa(percent, resource="cpu", **target):
    goal = {"name": resource, "target": {"type": "Utilization", "averageUtilization": percent}}
    field = "containerResource" if target else "resource"
    metric = {"type": field[0].upper() + field[1:], field: goal | target}
    return autoscaler("api", 1, 5, metrics=[metric])


def oom_killed_pod(spec):
    ended = {"terminated": {"reason": "OOMKilled"}}
    status = {"containerStatuses": [{"name": "app", "restartCount": 4, "lastState": ended}]}
    return pod("api-1", spec, node="big", status=status, **owned_by("Deployment", "api"))


@pytest.mark.parametrize(
    ("policy", "cpu", "memory", "expected"),
    [
        ("review", 258, 956, (390, 1104)),
        ("review", 134, 100, (205, 128)),
        ("review", 133, 100, (200, 128)),
        ("review", burst(100, 1001), burst(100, 900), (505, 128)),
        ("review", 0, 1, (5, 16)),
        ("krr", burst(258, 900), burst(450, 1024), (258, 1178)),
        ("krr", 1, 1, (10, 100)),
        ("vpa", 100, 1000, (115, 1150)),
        ("vpa", 1, 1, (25, 250)),
        ("default", 400, burst(450, 1024), (440, 1184)),
        ("default", 100, 100, (115, 176)),
        ("default", 8000, 100, (8800, 176)),
        ("default", 1, 100, (5, 176)),
    ],
)
def test_known_answers(policy, cpu, memory, expected):
    run = size({"api": (cpu, memory)}, flags=["--policy", policy])

    assert proposed(run, "api") == expected
    assert (run.code, advice(run, "api")["current"]) == (0, None)


@pytest.mark.parametrize(("busy_days", "expected"), [(3, (115, 575)), (4, (1150, 1150))])
def test_vpa_halves_the_weight_of_each_older_day(busy_days, expected):
    # Of seven days, the oldest three weigh 7/127 and the oldest four 15/127: either side of 10%.
    def busy(high, low):
        return lambda row: high if row < 288 * busy_days - 12 else low

    file = usage_csv({"api": (busy(1000, 100), busy(1000, 500))}, days=7)

    assert (
        proposed(kuberoom_json("rightsize", "--usage", file, "--policy", "vpa"), "api") == expected
    )


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        (("136m", "1041Mi"), (136, 1041)),
        (("135m", "1040Mi"), (150, 1104)),
        (("165m", "1168Mi"), (150, 1104)),
        ((None, None), (150, 1104)),
    ],
)
def test_a_change_is_proposed_only_from_15m_or_64mi(current, expected):
    run = size({"api": (100, 956)}, deployment("api", pod_spec(*current)), flags=REVIEW)

    assert proposed(run, "api") == expected


@pytest.mark.parametrize("policy", ["default", "review"])
def test_floors_follow_the_selectors_even_from_no_request(policy):
    names = ("ledger", "edge", "other")
    settings = '[rightsize.classes]\ndatabase = ["app=ledger"]\ncritical = ["app in (edge)"]'

    run = size(
        dict.fromkeys(names, (1, 10)),
        *(deployment(name, pod_spec()) for name in names),
        flags=["--policy", policy],
        settings=settings,
    )

    assert [proposed(run, name)[0] for name in names] == [50, 10, 5]


def test_every_parameter_can_be_set_and_a_new_policy_starts_from_the_default():
    settings = """
        [rightsize.policies.review.cpu]
        margin = 2
        step = "50m"
        [rightsize.policies.mine.memory]
        percentile = 50
        minimum = "1Gi"
    """

    assert proposed(size({"a": (110, 956)}, flags=REVIEW, settings=settings), "a") == (250, 1104)
    mine = size({"a": (400, 100)}, flags=["--policy", "mine"], settings=settings)
    assert proposed(mine, "a") == (440, 1024)


def test_overrides_and_exceptions_carry_their_reason():
    settings = """
        [[rightsize.override]]
        workload = "default/a*"
        cpu = "2"
        reason = "launch week"
        [[rightsize.exception]]
        workload = "api"
        resources = ["memory"]
        reason = "JVM heap"
    """

    run = size({"api": (100, 100)}, deployment("api", pod_spec("1", "4Gi")), settings=settings)

    assert proposed(run, "api") == (2000, 4096)
    assert advice(run, "api")["notes"] == ["override: launch week", "accepted as it is: JVM heap"]


def test_a_decision_that_names_nothing_is_pointed_out():
    settings = """
        override = [{workload = "aip", cpu = "2", reason = "x"}]
        exception = [{workload = "api", reason = "x"}]
    """

    run = size({"api": (100, 100)}, settings=f"[rightsize]{settings}")

    assert [(f["code"], f["subject"]) for f in run.json["findings"] if "unused" in f["code"]] == [
        ("unused-decision", "rightsize.override aip")
    ]


def test_a_container_that_is_accepted_as_it_is_gets_no_limit():
    run = size(
        {"api": (100, 100)},
        deployment("api", pod_spec("1", "1Gi")),
        flags=["--memory-limits"],
        settings='[[rightsize.exception]]\nworkload = "api"\nreason = "x"',
    )

    assert (advice(run, "api")["memoryLimit"], run.json["patches"]) == (None, [])


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ('[[rightsize.override]]\nworkload = "a"\ncpu = "1"', "reason"),
        ('[[rightsize.exception]]\nworkload = "a"\nreason = " "', "reason"),
        ('[[rightsize.override]]\nworkload = "a"\nreason = "x"', "cpu or memory"),
        ('[rightsize]\npolicy = "kr"', "default, packed, review, krr and vpa"),
        ("[rightsize.policies.krr.cpu]\npercentil = 9", "did you mean"),
        ("[rightsize.policies.krr.cpu]\nstep = 0", "above zero"),
        ('[rightsize.classes]\ndatabase = ["a in"]', "not a label selector"),
    ],
)
def test_wrong_settings_are_refused(settings, phrase):
    size({"a": (1, 1)}, settings=settings).assert_refused(phrase)


def test_memory_is_never_lowered_after_an_oom_kill_that_only_the_status_shows():
    spec = pod_spec("100m", "512Mi")
    objects = deployment("api", spec), oom_killed_pod(spec)

    run = size({"api": (10, 3)}, *objects, flags=[*KRR, "--memory-limits"])

    assert proposed(run, "api") == (10, 512)
    assert (advice(run, "api")["usage"]["restarts"], advice(run, "api")["memoryLimit"]) == (4, None)
    assert "oom-killed" in run.codes


def test_a_request_above_its_limit_is_flagged_and_patched_up_to_the_limit():
    spec = {"containers": [container("100m", "1Gi", limits={"cpu": "200m"})]}

    run = size({"api": (200, 100)}, deployment("api", spec), flags=REVIEW)

    assert proposed(run, "api") == (300, 128)
    assert "200m" in run.finding("request-above-limit")["message"]
    (patched,) = run.json["patches"][0]["patch"]["spec"]["template"]["spec"]["containers"]
    assert patched["resources"] == {"requests": {"cpu": "200m", "memory": "128Mi"}}


def test_leaving_guaranteed_and_shrinking_a_database_are_warnings():
    spec = {"containers": [container(limits={"cpu": "1", "memory": "4Gi"})]}

    run = size({"redis": (100, 100)}, deployment("redis", spec), flags=["--strict"])

    assert "Guaranteed to Burstable" in run.finding("qos-change")["message"]
    assert (run.finding("database-buffers")["severity"], run.code) == ("warning", 1)


def test_a_memory_limit_is_proposed_only_on_request_and_where_there_is_none():
    spec = {"containers": [container(), container(name="capped", limits={"memory": "1Gi"})]}
    given = {"api/app": (1, burst(100, 500)), "api/capped": (1, 100)}, deployment("api", spec)

    run = size(*given, flags=["--memory-limits"])

    assert [entry["memoryLimit"] for entry in run.json["containers"]] == [1008 * MI, None]
    assert advice(size(*given), "api", "app")["memoryLimit"] is None


def test_a_limit_range_raises_or_blocks_a_proposal():
    spec = {"containers": [container("1", "1Gi", limits={"cpu": "1", "memory": "1Gi"})]}
    given = {"api": (10, 900)}, deployment("api", spec)

    raised = size(*given, limit_range({"min": {"cpu": "100m"}}))
    blocked = size(*given, limit_range({"maxLimitRequestRatio": {"cpu": "2"}}))

    assert proposed(raised, "api")[0] == 100
    assert ("proposal-refused" in blocked.codes, blocked.json["patches"]) == (True, [])


@pytest.mark.parametrize(
    ("scaler", "target"),
    [
        (hpa(30), 72),  # 30% of 1200m is 360m, which is 72% of 500m.
        (hpa(30, container="app"), 75),
        (hpa(80, "memory"), 71),  # 80% of 2048Mi over 2300Mi.
    ],
)
def test_an_autoscaler_keeps_its_trigger_point(scaler, target):
    spec = pod_spec("1", "1Gi", initContainers=[sidecar("200m", "1Gi")])
    usage = {"api/app": (400, 1000), "api/sidecar": (100, 1000)}

    run = size(usage, deployment("api", spec), scaler, flags=KRR)

    assert [entry["proposed"] for entry in run.json["autoscalers"]] == [target]
    assert run.json["patches"][1]["patch"][1]["value"] == target


@pytest.mark.parametrize(
    ("scaler", "requests", "targets"),
    [
        # 852m is 352m above the advice, shared as the decreases of 600m and 100m are.
        (hpa(71), (702, 151), [100]),
        (hpa(60, container="app"), (600, 100), [100]),
        (hpa(100), (1000, 200), []),
        (hpa(150), (1000, 200), []),
    ],
)
def test_a_request_stays_at_the_use_that_triggers_scaling(scaler, requests, targets):
    spec = pod_spec("1", "1Gi", initContainers=[sidecar("200m", "1Gi")])
    usage = {"api/app": (400, 1000), "api/sidecar": (100, 1000)}

    run = size(usage, deployment("api", spec), scaler, flags=KRR)

    assert tuple(proposed(run, "api", name)[0] for name in ("app", "sidecar")) == requests
    assert [entry["proposed"] for entry in run.json["autoscalers"]] == targets
    note = "CPU sized for the use at which the autoscaler adds pods"
    assert note in advice(run, "api", "app")["notes"]


def test_memory_stays_at_its_trigger_too():
    run = size({"api": (400, 100)}, deployment("api", pod_spec("1", "2Gi")), hpa(75, "memory"))

    assert (proposed(run, "api")[1], run.json["autoscalers"][0]["proposed"]) == (1536, 100)


@pytest.mark.parametrize(("percent", "targets"), [(70, [100]), (100, [])])
def test_an_override_below_the_trigger_moves_the_trigger_and_says_so(percent, targets):
    settings = '[[rightsize.override]]\nworkload = "api"\ncpu = "250m"\nreason = "agreed"\n'

    run = size(
        {"api": (200, 99)}, deployment("api", pod_spec("2")), hpa(percent), settings=settings
    )

    assert [entry["proposed"] for entry in run.json["autoscalers"]] == targets
    finding = run.finding("hpa-target")
    assert (finding["severity"], "scales at 250m CPU" in finding["message"]) == ("warning", True)


@pytest.mark.parametrize(
    ("request_now", "phrase"),
    [
        ("1", "to 100%, so that it still scales at 800m CPU a pod."),
        ("1m", "to 1%, the closest possible, and it then scales at 4m CPU a pod."),
    ],
)
def test_the_finding_tells_where_the_autoscaler_will_scale(request_now, phrase):
    run = size({"api": (400, 100)}, deployment("api", pod_spec(request_now)), hpa(80), flags=KRR)

    assert phrase in run.finding("hpa-target")["message"]


def test_the_headline_counts_only_containers_whose_requests_are_known():
    size({"api": (258, 956), "other": (1, 1)}, deployment("api", pod_spec("1")))

    run = kuberoom("rightsize", "--usage", "usage.csv", "--cluster", "cluster.json")

    assert "1 of 1 container should change" in run.out


def test_a_first_request_wakes_an_autoscaler():
    run = size({"api": (400, 100)}, deployment("api", pod_spec()), hpa(50), flags=KRR)

    assert "200m CPU" in run.finding("hpa-starts-scaling")["message"]
    assert run.json["autoscalers"] == []


def test_the_net_effect_is_on_what_the_scheduler_charges():
    spec = pod_spec("1", "1Gi", initContainers=[container("600m", name="migrate")])
    pods = [pod(f"api-{n}", spec, node="big", **owned_by("Deployment", "api")) for n in "ab"]

    run = size({"api": (100, 2000)}, deployment("api", spec, replicas=2), *pods, flags=KRR)

    change = {"cpu": 2 * (600 - 1000), "memory": 2 * (2300 - 1024) * MI}
    assert [(e["name"], e["change"]) for e in run.json["namespaces"]] == [("default", change)]
    assert [(e["name"], e["change"]) for e in run.json["nodes"]] == [("big", change)]
    assert run.json["nodes"][0]["current"] == {"cpu": 2000, "memory": 2 * GI}
    assert "migrate" in run.finding("init-sets-request")["message"]


def test_explain_shows_each_step():
    run = kuberoom("rightsize", "--usage", usage_csv({"api": (258, 956)}), *REVIEW, "--explain")

    for step in ("p95 of 1d of history: 258m CPU (measured)", "times 1.5: 387m", "5m: 390m"):
        assert step in run.out


@pytest.mark.parametrize("style", ["table", "wide", "yaml", "csv", "markdown"])
def test_every_format_shows_the_advice(style):
    size({"api": (258, 956)}, deployment("api", pod_spec("1")))
    inputs = "--usage", "usage.csv", "--cluster", "cluster.json"

    assert "390" in kuberoom("rightsize", *inputs, *REVIEW, "-o", style).out


def test_a_spreadsheets_export_gives_the_same_advice():
    rows = [f"api;13.01.2026 {n // 12}:{n % 12 * 5:02};0,258;1.002.438.656" for n in range(288)]
    lines = ["Usage, January", "", "Series;Timestamp;CPU Cores;Memory Bytes", *rows, ";;;"]
    Path("export.csv").write_text("\r\n".join(lines), encoding="utf-16")

    run = kuberoom_json("rightsize", "--usage", "export.csv", *REVIEW)

    assert proposed(run, "api") == (390, 1104)


def test_a_series_that_is_spelled_in_two_ways_is_refused():
    run = kuberoom_json("rightsize", "--usage", usage_csv({"api": (1, 1), "API": (1, 1)}))

    run.assert_refused("usage.csv:290", "'API' is also spelled 'api'")
