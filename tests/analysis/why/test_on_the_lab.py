"""The reason that `why` puts first is one that the real scheduler gives for that pod."""

import json

import pytest

from tests.analysis.why.scene import NODES, PENDING, RUNNING
from tests.support.objects import pod

pytestmark = pytest.mark.cluster

SCHEDULER_SAYS = {
    "cpu": "2 Insufficient cpu",
    "huge": "Insufficient memory",
    "gpu": "untolerated taint",
    "fpga": "Insufficient example.com/fpga",
    "value": "didn't match Pod's node affinity/selector",
    "key": "didn't match Pod's node affinity/selector",
    "both": "didn't match Pod's node affinity/selector",
    "port": "2 node(s) didn't have free ports",
    "apart": "2 node(s) didn't match pod anti-affinity rules",
    "beside": "2 node(s) didn't match pod affinity rules",
    "spread": "2 node(s) didn't match pod topology spread constraints",
    "claim": 'persistentvolumeclaim "absent" not found',
}


def test_it_agrees_with_the_scheduler_on_every_pending_pod(control_plane):
    lab = control_plane
    for name, (size, labels, taints) in NODES.items():
        lab.add_node(name, size, labels=labels, taints=taints)
    lab.add_namespace("shop")
    web = {"namespace": "shop", "labels": {"app": "web"}}
    lab.apply(*(pod(f"web-{at}", spec, node=at, **web) for at, spec in RUNNING.items()))
    lab.apply(*(pod(name, spec, namespace="shop") for name, (spec, _, _) in PENDING.items()))

    def messages():
        return {
            item["metadata"]["name"]: condition["message"]
            for item in lab.get("pods", "-n=shop")["items"]
            for condition in item["status"].get("conditions", ())
            if condition.get("reason") == "Unschedulable"
        }

    lab.wait_for("the scheduler's reasons", lambda: messages().keys() == PENDING.keys())
    done, said = lab.kuberoom("why", "-n", "shop", "-o", "json"), messages()

    found = {
        p["name"]: p["reasons"][0]
        for p in json.loads(done.stdout)["pods"]
        if p["verdict"] == "fail"
    }
    assert done.returncode == 1
    assert found.keys() == said.keys()
    for name, phrase in SCHEDULER_SAYS.items():
        assert phrase in said[name]
        assert found[name]["rule"] == PENDING[name][1]
        if phrase[0].isdecimal():
            assert found[name]["nodes"] == int(phrase[0])
