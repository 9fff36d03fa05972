from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import save

NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "a"},
    "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
}
DECLARED = ("--node", "cpu=4,memory=8Gi")


def named(kind, name, version="v1", **rest):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **rest}


def pod(**spec):
    container = {"name": "app", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
    return save("pod.json", named("Pod", "web", spec={"containers": [container], **spec}))


def test_an_ordinary_pod_on_declared_nodes_leaves_nothing_to_say():
    assert kuberoom_json("fit", pod(), *DECLARED).json["notChecked"] == []
    assert "not checked" not in kuberoom("fit", pod(), *DECLARED).out


def test_a_pod_that_names_an_unseen_object_passes_and_says_so():
    result = kuberoom("fit", pod(priorityClassName="gold"), *DECLARED)

    assert result.code == 0
    assert "not checked: whether the PriorityClass exists." in result.out


def test_a_dump_is_silent_only_on_the_kinds_of_which_it_has_no_object():
    quota = named("ResourceQuota", "q", spec={"hard": {"pods": "5"}})

    bare = kuberoom_json("fit", pod(), "--cluster", save("bare.json", NODE))
    fuller = kuberoom_json("fit", pod(), "--cluster", save("fuller.json", NODE, quota))

    assert {"quotas", "LimitRanges"} <= set(bare.json["notChecked"])
    assert set(bare.json["notChecked"]) - set(fuller.json["notChecked"]) == {"quotas"}
