"""Hooks at install, those that keep running, and Argo CD's. The node has 4 CPUs."""

import pytest

from tests.scenarios.scenes import fit, running
from tests.support.command import kuberoom_json
from tests.support.objects import controller, deployment, job, node, pod_spec, save

NODE = "cpu=4,memory=16Gi"
WEB = deployment("web", pod_spec("1"))


def helm(phases, **more):
    rest = {f"helm.sh/hook-{key.replace('_', '-')}": value for key, value in more.items()}
    return {"annotations": {"helm.sh/hook": phases, **rest}}


def argo(phase, wave=0):
    keys = {"hook": phase, "sync-wave": str(wave)}
    return {"annotations": {f"argocd.argoproj.io/{key}": value for key, value in keys.items()}}


def task(cpu, metadata, name="task"):
    return job(name, pod_spec(cpu), metadata=metadata)


@pytest.mark.parametrize(
    ("metadata", "cpu", "code"),
    [
        (helm("pre-install"), "4", 0),
        (helm("pre-install"), "4001m", 1),
        (helm("post-install"), "3", 0),
        (helm("post-install"), "3001m", 1),
        (helm("test"), "9", 0),
        (argo("PreSync"), "4", 0),
        (argo("PreSync"), "4001m", 1),
        (argo("Sync"), "3001m", 1),
        (argo("Sync", wave=-1), "4", 0),
        (argo("PostSync"), "3001m", 1),
        (argo("SyncFail"), "9", 0),
        (argo("Skip"), "9", 0),
    ],
)
def test_an_install_whose_hook_can_never_run_fails(metadata, cpu, code):
    result = fit([WEB, task(cpu, metadata)], NODE, "steady")
    assert (result.code, "install-hook-blocked" in result.codes) == (code, bool(code))


def test_install_hooks_do_not_run_where_the_release_is_installed():
    cluster = [node("n"), *running("web", pod_spec("1"), ["n"])]
    assert fit([WEB, task("9", helm("pre-install"))], cluster).code == 0


def test_argo_cd_runs_the_hooks_of_one_wave_together():
    def peak(wave):
        hooks = task("2", argo("PreSync"), "a"), task("3", argo("PreSync", wave), "b")
        result = kuberoom_json("footprint", save("s.json", WEB, *hooks))
        return result.json["scenarios"]["rollout"]["cpu"]

    assert (peak(0), peak(1)) == (1000 + 2000 + 3000, 1000 + 3000)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
@pytest.mark.parametrize(
    ("metadata", "steady", "rollout"),
    [
        (helm("pre-install"), 3000, 4000),
        (helm("post-install,post-upgrade"), 3000, 4000),
        (argo("PreSync"), 3000, 4000),
        (helm("pre-install", delete_policy="hook-succeeded"), 1000, 2000),
        (helm("pre-upgrade"), 1000, 4000),
        (helm("test"), 1000, 2000),
    ],
)
def test_a_hook_that_keeps_running_counts_at_rest_and_never_surges(kind, metadata, steady, rollout):
    database = controller(kind, "db", pod_spec("2"), metadata=metadata)
    totals = kuberoom_json("footprint", save("s.json", WEB, database)).json["scenarios"]
    assert (totals["steady"]["cpu"], totals["rollout"]["cpu"]) == (steady, rollout)


def test_a_later_hook_runs_beside_one_that_keeps_running():
    database = deployment("db", pod_spec("2"), metadata=helm("pre-install", weight="0"))
    codes = [
        fit([database, task("3", helm("pre-install", weight=weight))], NODE).code
        for weight in ("-1", "1")
    ]
    assert codes == [0, 1]
