"""Old versions with their own values, storage, and changes that no total shows."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.analysis.footprint.gate import BASELINE, CHECK, FROZEN, UPDATE, check, only, web
from tests.analysis.footprint.helpers import SHOP_YAML, footprint
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import api_object, autoscaler, controller, pod_spec, save
from tests.support.paths import ROOT
from tests.support.programs import require

CASE, GI = ROOT / "tests/cases/repositories/against-old-values", 2**30


def git(*arguments):
    who = "-c", "user.name=test", "-c", "user.email=test@example.test"
    return subprocess.run(
        [require("git"), *who, *arguments], check=True, capture_output=True
    ).stdout


@pytest.fixture
def _repository():
    """The old version is committed, and the new one lies over it."""
    require("helm")
    shutil.copytree(CASE / "old", ".", dirs_exist_ok=True)
    Path(".gitattributes").write_text("envs/* export-ignore\n")
    Path(".gitignore").write_text("local.yaml\n")
    git("init")
    git("add", "chart", "envs", ".gitattributes", ".gitignore")
    git("commit", "-m", "old")
    shutil.copytree(CASE / "new", ".", dirs_exist_ok=True)


def pods(run):
    totals = run.json["against"]["totals"]
    found = (t for t in totals if (t["scenario"], t["resource"]) == ("steady", "pods"))
    return [(total["before"], total["after"]) for total in found]


@pytest.mark.usefixtures("_repository")
class TestACommit:
    @pytest.mark.parametrize(
        ("flags", "change"),
        [
            (["-f", "envs/prod.yaml"], (2, 20)),
            (["--profile", "envs/*.yaml"], (2, 20)),
            (["--profile", "ci/*-values.yaml"], (3, 30)),
        ],
    )
    def test_has_its_own_values_and_is_left_as_it_was(self, flags, change):
        status = git("status", "--porcelain")
        run = kuberoom_json("footprint", "chart", *flags, "--against", "git:HEAD", "--strict")
        assert (run.code, pods(run)) == (1, [change])
        assert run.finding("workload-grew")["file"] == "chart/templates/all.yaml"
        assert git("status", "--porcelain") == status

    def test_lacks_a_new_values_file_and_shares_an_ignored_one(self):
        for name in ("new.yaml", "local.yaml"):
            Path(name).write_text("replicas: 7\n")
        against = "footprint", "chart", "--against", "git:HEAD"
        assert pods(kuberoom_json(*against, "-f", "new.yaml")) == [(1, 7)]
        assert "new-profile" in kuberoom_json(*against, "--profile", "new.yaml").codes
        shared = kuberoom_json(*against, "-f", "local.yaml")
        assert (pods(shared), shared.codes[-1]) == ([], "same-values")

    def test_lacks_a_new_source(self):
        run = kuberoom_json("footprint", save("web.json", web()), "--against", "git:HEAD")
        assert pods(run) == [(0, 1)]

    def test_must_exist(self):
        for ref in ("git:gone", "git:--help", "git:"):
            kuberoom("footprint", "chart", "--against", ref).assert_refused("no such commit")

    def test_borrows_a_fetched_dependency_of_the_version_that_it_locked(self):
        git("checkout", "--", ".")
        shutil.copytree("chart", "sub")
        Path("sub/Chart.yaml").write_text("{apiVersion: v2, name: sub, version: 1.0.0}")
        Path("sub/templates/all.yaml").write_text(Path(save("w.json", web())).read_text())
        with Path("chart/Chart.yaml").open("a") as file:
            file.write("dependencies: [{name: sub, version: 1.0.0, repository: '@charts'}]\n")
        git("commit", "-am", "depend")
        subprocess.run([require("helm"), "package", "sub", "-d", "chart/charts"], check=True)
        run = kuberoom_json("footprint", "chart", "--against", "git:HEAD")
        assert (run.code, run.json["scenarios"]["steady"]["pods"], pods(run)) == (0, 2, [])


def test_an_old_folder_or_package_has_its_own_values():
    new = "footprint", CASE / "new/chart"
    beside = kuberoom_json(*new, "-f", CASE / "new/envs/prod.yaml", "--against", CASE / "old/chart")
    assert pods(beside) == [(2, 20)]
    subprocess.run([require("helm"), "package", CASE / "old/chart"], check=True)
    packaged = kuberoom_json(*new, "--profile", "ci/ha-*.yaml", "--against", "till-0.1.0.tgz")
    assert pods(packaged) == [(3, 30)]


def claim(size, name="data"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return api_object("v1", "PersistentVolumeClaim", name, spec=spec)


def database(size, replicas=2):
    spec = pod_spec("1", "1Gi")
    return controller(
        "StatefulSet", "db", spec, replicas=replicas, volumeClaimTemplates=[claim(size)]
    )


def test_storage_counts_each_claim_once():
    objects = database("10Gi"), claim("10Gi", "data-db-0"), claim("1Gi")
    storage = footprint(*objects, autoscaler("db", 2, 5, kind="StatefulSet")).json["storage"]
    assert (storage["steady"], storage["autoscale"]) == (21 * GI, 51 * GI)


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ([web(), claim("1Gi")], [web(), claim("2Gi")], "storage grew from 1024Mi to 2048Mi"),
        ([web()], [web(), claim("1Gi")], "storage grew from none to 1024Mi"),
        ([database("1Gi")], [database("2Gi")], "by each pod grew from 1024Mi to 2048Mi"),
    ],
)
def test_storage_is_ratcheted(before, after, cause):
    run = check(before, after)
    assert run.code == 1
    assert cause in run.finding("workload-grew")["message"]
    assert "2048Mi" in footprint(*after, claim("2Gi", "more"), flags=CHECK).out
    assert check(after, before).codes == ["baseline-loose"]


def test_version_1_holds_no_ceiling_on_storage_and_says_so():
    BASELINE.write_text(FROZEN.read_text())
    run = kuberoom_json("footprint", SHOP_YAML, save("more.json", claim("1Ti")), *CHECK)
    assert (run.code, run.finding("storage-not-recorded")["severity"]) == (0, "info")


@pytest.mark.parametrize(
    ("after", "code"),
    [
        (web(None), "requests-removed"),
        (controller("DaemonSet", "web", pod_spec("100m", "64Mi")), "became-daemonset"),
        (only(cpu="100m", memory="64Mi", limits={"cpu": "50m"}), "now-refused"),
    ],
)
def test_a_change_that_no_total_shows_fails_until_it_is_accepted(after, code):
    run = check([web()], [after])
    assert (run.code, run.finding(code)["severity"]) == (1, "error")
    assert "for the worse" in " ".join(kuberoom("footprint", "release.json", *CHECK).out.split())
    against = footprint(after, flags=["--against", save("old.json", web())])
    assert (against.code, against.finding(code)["severity"]) == (0, "warning")
    assert check([after], [after]).code == 0


def test_requests_may_move_to_the_pod():
    moved = web(None, None, spec={"resources": {"requests": {"cpu": "100m", "memory": "64Mi"}}})
    assert (check([web()], [moved]).code, check([moved], [web()]).code) == (0, 0)


def test_no_pods_on_either_side_is_a_warning():
    nothing = api_object("v1", "ConfigMap", "settings")
    assert footprint(nothing, flags=UPDATE).codes == ["no-pods"]
    assert footprint(nothing, flags=[*CHECK, "--strict"]).code == 1
    assert "no-pods" in check([web()], [nothing]).codes


def test_update_shows_what_grew():
    footprint(web(), flags=UPDATE)
    run = kuberoom("footprint", save("new.json", web("300m")), *UPDATE, "-o", "markdown")
    assert "They went up: steady cpu 100m to 300m (+200m)." in run.out
    assert "| app: requests.cpu | 100m | **300m** |" in run.out
