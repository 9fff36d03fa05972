"""What a reviewer is told about a change."""

from pathlib import Path

from tests.analysis.footprint.gate import BASELINE, CHECK, UPDATE, check, web
from tests.analysis.footprint.helpers import HELM_RELEASE, footprint, hook, knative_service
from tests.support.command import kuberoom
from tests.support.objects import container, deployment, job, pod_spec, save


def blamed(run):
    return {
        f["subject"]: f["message"] for f in run.json["findings"] if f["code"] == "workload-grew"
    }


def test_hooks_with_random_names_are_neither_changes_nor_blamed():
    def hooks(*names):
        return [
            job(name, pod_spec(cpu, "1Mi"), metadata=hook("pre-upgrade"))
            for name, cpu in zip(names, ("1", "2"), strict=True)
        ]

    run = check([web(), *hooks("a", "b")], [web("101m"), *hooks("z", "y")])
    assert list(blamed(run)) == ["Deployment/default/web"]
    assert len(run.json["baseline"]["changes"]) == 1
    assert run.json["baseline"]["renamed"] == {
        "Job/default/z": "Job/default/a",
        "Job/default/y": "Job/default/b",
    }


def test_a_renamed_workload_is_blamed_only_for_what_grew():
    run = check([web()], [deployment("front", pod_spec("100m", "65Mi"))])
    cause = "container app, resources.requests.memory grew from 64Mi to 65Mi."
    assert blamed(run) == {"Deployment/default/front": cause}
    assert "Taken as renamed" in kuberoom("footprint", "release.json", *CHECK).out


def test_other_containers_make_it_another_workload():
    other = deployment("queue", {"containers": [container("1", "1Mi", name="broker")]})
    assert check([web()], [other]).json["baseline"]["renamed"] == {}


def test_renaming_a_service_with_no_ceiling_is_no_growth():
    renamed = knative_service()
    renamed["metadata"]["name"] = "hi"
    assert check([knative_service()], [renamed]).code == 0


def test_a_hook_that_no_total_holds_is_pointed_out():
    def codes(phases):
        return footprint(web(), job("h", pod_spec("5", "1Gi"), metadata=hook(phases))).codes

    assert codes("pre-install") == ["install-hook"]
    assert codes("pre-install,pre-upgrade") == codes("test") == []


def test_a_resource_that_is_zero_gets_no_column():
    def page(gpus):
        spec = {"containers": [container("1", "1Mi", limits={"nvidia.com/gpu": gpus})]}
        return kuberoom("footprint", save("r.json", deployment("web", spec))).out

    assert "NVIDIA.COM/GPU" in page(1)
    assert "NVIDIA.COM/GPU" not in page(0)


def test_a_lower_bound_is_not_said_to_have_shrunk():
    new = save("new.json", HELM_RELEASE)
    run = kuberoom("footprint", new, "--against", save("old.json", web()))
    assert (run.code, "shrunk" in run.out) == (3, False)


def test_update_says_which_profiles_it_drops():
    footprint(web(), flags=UPDATE)
    BASELINE.write_text(BASELINE.read_text().replace("profiles.default", "profiles.ha"))
    assert "dropping those of ha." in kuberoom("footprint", "release.json", *UPDATE).out


def test_damage_to_a_baseline_is_placed():
    footprint(web(), flags=UPDATE)
    whole = BASELINE.read_text()
    BASELINE.write_text(whole.replace('"128Mi"', '"128MB"'))
    footprint(web(), flags=CHECK).assert_refused("profiles.default.ceilings.rollout.memory")
    BASELINE.write_text(f"<<<<<<< ours\n{whole}=======\n{whole}>>>>>>> theirs\n")
    footprint(web(), flags=CHECK).assert_refused("merge conflict at line 1")
    assert footprint(web(), flags=UPDATE).code == 0
    assert BASELINE.read_text() == whole


def test_update_spares_a_page_that_quotes_a_baseline():
    footprint(web(), flags=UPDATE)
    page = f"# Notes\n\n```toml\n{BASELINE.read_text()}```\n"
    BASELINE.write_text(page)
    footprint(web(), flags=UPDATE).assert_refused("not a baseline")
    assert BASELINE.read_text() == page


def test_standard_input_is_no_baseline():
    footprint(web(), flags=["--baseline", "-", "--update"]).assert_refused("needs a file")
    assert not Path("-").exists()


def test_a_baseline_with_no_profiles_is_damaged():
    BASELINE.write_text("version = 1\nprofiles = {}\n# end of baseline\n")
    footprint(web(), flags=CHECK).assert_refused("no profiles")
