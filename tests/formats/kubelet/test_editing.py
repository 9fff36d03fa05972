"""`reserve derive --write` on files that exist: what it changes, keeps and refuses."""

import json
import re
from pathlib import Path

import pytest
import yaml

from tests.analysis.reserve.support import DISK_DEFAULTS, HEADER, record_file
from tests.formats.kubelet.scenes import K3S_THRESHOLDS, OWN, PREAMBLE, derive, emit, rewritten

K3D_FOR_AGENTS = """\
kind: Simple
agents: 2
options:
  k3s:
    extraArgs: [{arg: --kubelet-arg=system-reserved=cpu=4, nodeFilters: ["agent:*"]}]
"""


def test_another_spelling_is_no_drift_and_is_left_alone():
    text = emit("drop-in").replace("1Gi", "1024Mi").replace("100m", '"0.1"')

    assert rewritten("a.conf", text) == text


def test_an_existing_drop_in_keeps_its_keys_comments_and_line_ends():
    before = PREAMBLE + (
        "# For the edge boxes.\n"
        "kubeReserved:\n"
        "    cpu: 1  # a guess\n"
        "    pid: '500'\n"
        "\n"
        "evictionHard: {nodefs.available: 7%}\n"
        "maxPods: 50"
    )
    after = PREAMBLE + (
        "# For the edge boxes.\n"
        "kubeReserved:\n"
        "    cpu: 100m  # a guess\n"
        "    pid: '500'\n"
        "    memory: 1120Mi\n"
        "\n"
        "evictionHard: {memory.available: 256Mi, nodefs.available: 7%}\n"
        "maxPods: 50\n"
        "systemReserved:\n"
        "  memory: 1Gi"
    )

    assert rewritten("a.conf", before.replace("\n", "\r\n")) == after.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "body",
    [
        "evictionHard:\n  nodefs.available: 7%\n",
        "kubeReserved:\nsystemReserved: {}\nevictionHard: null\n",
        "kubeReserved: &same {cpu: 5m}\nsystemReserved: *same\n",
        "note: |\n  two\n  lines\n\n# the end\n",
        "clusterDNS:\n- 10.0.0.1\n",
    ],
)
def test_any_layout_ends_with_the_old_keys_and_ours(body):
    old = yaml.safe_load(PREAMBLE + body)

    new = yaml.safe_load(rewritten("a.conf", PREAMBLE + body))

    assert new == old | {field: (old.get(field) or {}) | OWN[field] for field in OWN}


def test_a_main_file_that_relied_on_the_defaults_keeps_them():
    written = json.loads(rewritten("config.json", json.dumps(HEADER | {"maxPods": 50})))

    assert written["evictionHard"] == OWN["evictionHard"] | DISK_DEFAULTS
    assert written["maxPods"] == 50


def test_a_lost_disk_threshold_is_drift():
    Path("config.yaml").write_text(emit("k3s").replace(",nodefs.available<5%", ""))

    run = derive("--write", "config.yaml", "--check")

    assert "evictionHard.nodefs.available is missing" in run.finding("drift")["message"]


def test_k3s_keeps_its_other_arguments_and_the_other_keys_of_ours():
    before = (
        "disable: [traefik]  # we bring our own\n"
        "kubelet-arg:\n"
        "  - max-pods=50\n"
        '  - "eviction-hard=nodefs.available<9%"\n'
    )

    assert rewritten("config.yaml", before) == (
        "disable: [traefik]  # we bring our own\n"
        "kubelet-arg:\n"
        "  - max-pods=50\n"
        '  - "eviction-hard=memory.available<256Mi,imagefs.available<5%,nodefs.available<9%"\n'
        "  - kube-reserved=cpu=100m,memory=1120Mi\n"
        "  - system-reserved=memory=1Gi\n"
    )


def test_kubeadm_and_kind_keep_their_other_documents_and_patches():
    init = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration  # first\n"
    kind = (
        "kind: Cluster\nkubeadmConfigPatches:\n- |\n  kind: InitConfiguration\nnodes:\n- role: a\n"
    )

    assert rewritten("init.yaml", init, "--emit", "kubeadm") == f"{init}---\n{emit('kubeadm')}"
    cluster = yaml.safe_load(rewritten("kind.yaml", kind))
    assert cluster["nodes"] == [{"role": "a"}]
    assert cluster["kubeadmConfigPatches"][0] == "kind: InitConfiguration\n"


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ('# --kube-reserved=cpu=9\nARGS="--node-ip=10.0.0.1 --kube-reserved=pid=9"\n', ",pid=9 "),
        ("ARGS=\n", 'ARGS="--kube-reserved'),
    ],
)
def test_a_file_of_flags_stays_one_quoted_assignment(before, kept):
    after = rewritten("kubelet", before)

    assert kept in after
    assert re.fullmatch(r'(# --kube-reserved=cpu=9\n)?ARGS="--[^"\n]*256Mi[^"\n]*"\n', after)


@pytest.mark.parametrize(
    "template",
    [
        'HTTP_PROXY=http://proxy\nKUBELET_EXTRA_ARGS="--v=2{}"\nOTHER="--kube-reserved=cpu=9"\n',
        'KUBELET_EXTRA_ARGS="--v=2{}"\nKUBELET_KUBEADM_ARGS="--node-ip=10.0.0.1"\n',
        "export KUBELET_OPTS='--v=2{}'  # ours\n",
        '[Service]\nEnvironment="KUBELET_EXTRA_ARGS=--v=2{}"\nExecStart=/bin/kubelet $A\n',
        "[Unit]\n[Service]\nExecStart=/bin/kubelet \\\n  --v=2{}\nExecStartPost=/bin/a --quiet\n",
        "[Service]\nExecStart=/bin/kubelet{}\n",
    ],
)
def test_flags_go_only_where_the_kubelet_gets_them(template):
    ours = " " + " ".join(emit("flags").split())

    assert rewritten("kubelet", template.format("")) == template.format(ours)


def test_an_unquoted_assignment_gets_quotes_for_the_shell():
    ours = " ".join(emit("flags").split())

    assert (
        rewritten("kubelet", "A=b\nKUBELET_ARGS=--v=2\n") == f'A=b\nKUBELET_ARGS="--v=2 {ours}"\n'
    )


def test_comments_stay_with_their_own_arguments():
    before = (
        "token: 012345\n"
        "kubelet-arg:\n"
        "  - kube-reserved=cpu=1  # a guess\n"
        "  - max-pods=50  # small\n"
        "  - kube-reserved=pid=9\n"
        "  - v=2  # loud\n"
    )

    assert rewritten("config.yaml", before) == (
        "token: 012345\n"
        "kubelet-arg:\n"
        "  - kube-reserved=cpu=100m,memory=1120Mi,pid=9  # a guess\n"
        "  - max-pods=50  # small\n"
        "  - v=2  # loud\n"
        "  - system-reserved=memory=1Gi\n"
        f"  - {K3S_THRESHOLDS}\n"
    )


@pytest.mark.parametrize("arguments", ["v=2", "[v=2]", '["v=2"]', "[]", ""])
def test_k3s_arguments_in_any_style(arguments):
    after = yaml.safe_load(rewritten("config.yaml", f"kubelet-arg: {arguments}\ndebug: true\n"))

    kept = ["v=2"] if "v" in arguments else []
    assert after == {
        "kubelet-arg": kept + yaml.safe_load(emit("k3s"))["kubelet-arg"],
        "debug": True,
    }


def test_a_kind_patch_keeps_its_comments():
    before = "kind: Cluster\nkubeadmConfigPatches:\n  - |\n    kind: KubeletConfiguration  # ours\n"

    assert rewritten("kind.yaml", before).startswith(before + "  - |\n")


@pytest.mark.parametrize("indent", ["\t", "    "])
def test_json_keeps_its_layout(indent):
    before = "\n" + json.dumps(HEADER | {"kubeReserved": {"cpu": "1"}}, indent=indent)

    after = rewritten("a.conf", before)

    assert json.loads(after) == HEADER | OWN
    assert f'\n{indent * 2}"cpu": "100m"\n' in after


def test_a_list_that_grows_in_json_stays_json():
    cluster = {"kind": "Simple", "options": {"k3s": {"extraArgs": [{"arg": "--debug"}]}}}

    after = json.loads(rewritten("k3d.json", json.dumps(cluster)))

    assert len(after["options"]["k3s"]["extraArgs"]) == 4


def test_whole_cpus_stay_text_since_the_kubelet_refuses_a_number():
    Path("kuberoom.toml").write_text('[reserve]\nkube_reserved = { cpu = "2" }')

    assert 'cpu: "2"' in rewritten("a.conf", PREAMBLE + "kubeReserved:\n  cpu: 5m\n")


def test_an_overwritten_value_is_named():
    Path("a.conf").write_text(PREAMBLE + "systemReserved: {cpu: '4', memory: 8704Mi}\n")

    replaced = derive("--write", "a.conf").finding("values-replaced")

    assert replaced["message"] == "systemReserved.memory was 8704Mi."


@pytest.mark.parametrize(
    "text",
    [
        "machine:\n  kubelet:\n    extraArgs: {system-reserved: cpu=1}\n",
        "kind: NodeConfig\nspec:\n  kubelet:\n    flags: [--system-reserved=cpu=1]\n",
        "kind: Cluster\nkubeadmConfigPatches:\n- |\n  kubeletExtraArgs:\n"
        "  - name: system-reserved\n    value: cpu=1\n",
    ],
)
def test_a_flag_in_the_same_file_that_would_win_is_reported(text):
    Path("out").write_text(text)

    assert "--system-reserved" in derive("--write", "out").finding("setting-ignored")["message"]


def test_a_new_drop_in_needs_a_name_that_the_kubelet_reads():
    assert "setting-ignored" in derive("--write", "kubelet.yaml").codes
    assert "setting-ignored" not in derive("--write", "kubelet.conf").codes
    derive("--write", "-").assert_refused("--emit")


def test_a_vm_reserve_written_earlier_is_not_left_behind():
    after = rewritten("a.conf", emit("drop-in"), "--node-type", "capped")

    assert yaml.safe_load(after)["systemReserved"] == {"memory": "0"}


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("kind: Deployment\n", [], "not a kubelet configuration"),
        (PREAMBLE, ["--emit", "k3d"], "not in the k3d form"),
        (PREAMBLE + "kubeReserved: [1]\n", [], "kubeReserved"),
        ("machine: 5\n", [], "machine is not a map"),
        ("a: [\n", [], "not valid YAML"),
        ("apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\n", [], "not a kubelet configuration"),
        ("#!/bin/sh\nNAME=x\ncurl --silent $NAME\n", [], "gives the kubelet no arguments"),
        ("[Service]\nExecStart=/bin/k3s --debug\n", [], "gives the kubelet no arguments"),
        (PREAMBLE + "kubeReserved: &same {cpu: 5m}\nother: *same\n", [], "anchor"),
        (K3D_FOR_AGENTS, [], "system-reserved is for some nodes only"),
        ("name: my-app\nreplicas: 3\n", [], "not a kubelet configuration"),
    ],
)
def test_a_file_that_is_something_else_is_left_untouched(text, options, words):
    Path("out").write_text(text)

    derive("--write", "out", *options).assert_refused("out", words)

    assert Path("out").read_text() == text


def test_a_full_disk_leaves_the_old_file_whole(monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    Path("a.conf").write_text(PREAMBLE)
    monkeypatch.setattr("os.fsync", full)

    derive("--write", "a.conf").assert_refused("No space left")

    assert Path("a.conf").read_text() == PREAMBLE
    assert sorted(path.name for path in Path().iterdir()) == ["a.conf", "samples.csv"]


def test_one_file_cannot_serve_two_platforms():
    derive(record_file("a.json", "edge"), "--emit", "kind").assert_refused("--platform")


@pytest.mark.parametrize("options", [(), ("--emit", "talos"), ("--emit", "talos-1.14")])
def test_a_talos_configuration_with_a_kubelet_document_gets_no_machine_kubelet(options):
    """The names are those of KubeletConfigV1Alpha1 in Talos' config/types/k8s/kubelet.go."""
    legacy = {"version": "v1alpha1", "machine": {"type": "worker"}}
    header = {"apiVersion": "v1alpha1", "kind": "KubeletConfig"}
    text = yaml.safe_dump_all([legacy, header | {"image": "kubelet:v1", "config": {"maxPods": 9}}])
    values = yaml.safe_load(emit("talos"))["machine"]["kubelet"]["extraConfig"]

    documents = list(yaml.safe_load_all(rewritten("worker.yaml", text, *options)))

    kubelet = header | {"image": "kubelet:v1", "config": values | {"maxPods": 9}}
    assert documents == [legacy, kubelet]
    assert yaml.safe_load(emit("talos-1.14")) == header | {"config": values}
