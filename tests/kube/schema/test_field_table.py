"""The table of fields tells the truth: about Kubernetes, and about what we read."""

import pytest

from kuberoom.kube.rules.api_versions import SERVED
from kuberoom.kube.schema.field_classes import field_types
from kuberoom.kube.schema.field_table import RELEASE
from kuberoom.kube.schema.fields import field_paths
from kuberoom.kube.schema.objects import KINDS
from tests.support.command import kuberoom_json
from tests.support.objects import container, deployment, job, node, owned_by, pod, pod_spec, save

TYPES = field_types()
ROOTS = [(kind, *entry) for kind, versions in SERVED.items() for entry in versions.items()]


def paths_of(field_class, type_name):
    """Fields of this class that are reached through modelled ones."""
    for name, field in TYPES[type_name].items():
        if field.field_class == field_class:
            yield name
        if field.field_class == "modelled" and field.type:
            yield from (f"{name}.{path}" for path in paths_of(field_class, field.type))


def gaps(schemas, schema, type_name, path):
    """What the server's schema has and the table lacks, or has in another shape."""
    for name, described in schema["properties"].items():
        field, here = TYPES[type_name].get(name), f"{path}.{name}"
        if field is None:
            yield f"{here} has no class"
            continue
        inner = described.get("items", described)
        if field.values:
            yield from (f"{here}={v}" for v in inner.get("enum", ()) if v and v not in field.values)
        if field.type:
            if field.is_list != (described.get("type") == "array"):
                yield f"{here} has another shape"
            reference = inner.get("allOf", [inner])[0]["$ref"]
            yield from gaps(schemas, schemas[reference.rpartition("/")[2]], field.type, here)


@pytest.mark.cluster
def test_every_field_of_the_real_api_has_a_class(control_plane):
    version = control_plane.get("--raw", "/version")
    assert (int(version["major"]), int(version["minor"])) >= RELEASE
    found, documents = [], {}
    for kind, api_version, type_name in ROOTS:
        group, _, number = api_version.rpartition("/")
        if api_version not in documents:
            path = f"/openapi/v3/{'apis' if group else 'api'}/{api_version}"
            documents[api_version] = control_plane.get("--raw", path)["components"]["schemas"]
        schemas = documents[api_version]
        root = schemas[f"io.k8s.api.{group.partition('.')[0] or 'core'}.{number}.{kind}"]
        found += gaps(schemas, root, type_name, kind)
    assert found == []


def test_a_field_with_no_class_would_be_found():
    schema = {"properties": {"name": {}, "colour": {}}}
    assert list(gaps({}, schema, "PodOS", "os")) == ["os.colour has no class"]


@pytest.mark.parametrize(("kind", "type_name"), [(kind, name) for kind, _, name in ROOTS])
def test_every_modelled_field_is_read(kind, type_name):
    unread = set(paths_of("modelled", type_name)) - field_paths(KINDS[kind])
    # A type is classed once, and a template within an object has no kind, nor a status any limits.
    spare = ("kind", "apiVersion", "resources.limits")
    assert sorted(path for path in unread if not path.endswith(spare)) == []


CAUSES = {
    "schedulerName": pod_spec("1", "1Gi", schedulerName="volcano"),
    "schedulingGates": pod_spec("1", "1Gi", schedulingGates=[{"name": "quota"}]),
    "resourceClaims": pod_spec("1", "1Gi", resourceClaims=[{"name": "gpu"}]),
    "workloadRef": pod_spec("1", "1Gi", workloadRef={"name": "training", "podGroup": "a"}),
    "schedulingGroup": pod_spec("1", "1Gi", schedulingGroup={"podGroupName": "a"}),
    "claims": {"containers": [container() | {"resources": {"claims": [{"name": "gpu"}]}}]},
    **{
        name: pod_spec("1", "1Gi", volumes=[{"name": "data", name: {"readOnly": False}}])
        for name, field in TYPES["Volume"].items()
        if field.field_class == "unknown"
    },
}


def verdict(*source, cluster=(), scenario="steady"):
    sources = [save("s.json", *source)] if source else []
    dump = save("c.json", node("a"), node("b"), *cluster)
    run = kuberoom_json("fit", *sources, "--cluster", dump, "--scenario", scenario)
    return run.json["verdict"], "not-modelled" in run.codes


def test_each_cause_of_unknown_is_tried_below():
    classed = {
        n for fields in TYPES.values() for n, f in fields.items() if f.field_class == "unknown"
    }
    assert classed == {*CAUSES, "managedBy"}
    assert verdict(deployment("web", pod_spec("1", "1Gi"))) == ("pass", False)


@pytest.mark.parametrize("spec", CAUSES.values(), ids=list(CAUSES))
def test_a_cause_of_unknown_gives_that_verdict(spec):
    running = pod("web-1", spec, node="a", **owned_by("ReplicaSet", "web"))
    assert verdict(deployment("web", spec)) == ("unknown", True)
    assert verdict(pod("web", spec, phase="")) == ("unknown", True)
    assert verdict(cluster=[running], scenario="node-loss") == ("unknown", True)


@pytest.mark.parametrize(
    ("manager", "wanted"),
    [
        ("kueue.x-k8s.io/multikueue", ("unknown", True)),
        ("kubernetes.io/job-controller", ("pass", False)),
    ],
)
def test_a_job_of_another_controller_is_unknown(manager, wanted):
    assert verdict(job("train", pod_spec("1", "1Gi"), managedBy=manager), scenario="jobs") == wanted
