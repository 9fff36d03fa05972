"""Kubelet settings in the form that each distribution takes them in."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import yaml
from msgspec import Struct

from kuberoom.errors import InputError
from kuberoom.formats.kubelet.flags import with_flags
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.kube.kubelet.config import HEADER, RESERVING_MAPS, Values, merge_patch
from kuberoom.kube.kubelet.flags import as_flags, flag_values, split_flag

Document = Mapping[str, Any]

_K3D_PREFIX = "--kubelet-arg="
_TALOS_KUBELET = {"apiVersion": "v1alpha1", "kind": "KubeletConfig"}
_K3D_ARGS = ("options", "k3s", "extraArgs")


class Form(Struct, frozen=True):
    """A kind of YAML document that carries kubelet settings.

    `replaces` are the maps that lose the platform's own keys once this form sets them.
    """

    blank: Document
    matches: Callable[[Document], bool]
    read: Callable[[Document], Values]
    write: Callable[[Document, Values], Document]
    where: str
    replaces: tuple[str, ...] = ()


def _at(document: Document, path: tuple[str, ...], empty: Any) -> Any:
    found: Any = document
    for depth, key in enumerate(path, 1):
        found = found.get(key)
        if found is None:
            return empty
        wanted = type(empty) if depth == len(path) else dict
        if not isinstance(found, wanted):
            kind = "list" if wanted is list else "map"
            raise InputError(f"{'.'.join(path[:depth])} is not a {kind}")
    return found


def _put(document: Document, path: tuple[str, ...], value: Any) -> Document:
    for key in reversed(path):
        value = {key: value}
    return merge_patch(document, value)


def _is(kind: str) -> Callable[[Document], bool]:
    return lambda document: document.get("kind") == kind


def _nested(
    blank: Document,
    matches: Callable[[Document], bool],
    path: tuple[str, ...],
    where: str,
    replaces: tuple[str, ...] = (),
) -> Form:
    return Form(
        blank,
        matches,
        lambda document: _at(document, path, {}),
        lambda document, values: _put(document, path, values),
        where,
        replaces,
    )


def _replace_flags(
    entries: list[Any], flag_of: Callable[[Any], str], entry: Callable[[str], Any], values: Values
) -> list[Any]:
    """Each flag takes the place of its first old entry, and its other old entries go."""
    ours = {name: entry(f"{name}={text}") for name, text in as_flags(values).items()}
    pending, kept = dict(ours), []
    for old in entries:
        name = split_flag(flag_of(old))[0]
        if name not in ours:
            kept.append(old)
        elif name in pending:
            kept.append(pending.pop(name))
    return [*kept, *pending.values()]


def _k3s_key(document: Document) -> str:
    return "kubelet-arg+" if "kubelet-arg+" in document else "kubelet-arg"


def _k3s_args(document: Document) -> list[Any]:
    key = _k3s_key(document)
    return [document[key]] if isinstance(document.get(key), str) else _at(document, (key,), [])


def _write_k3s(document: Document, values: Values) -> Document:
    return {**document, _k3s_key(document): _replace_flags(_k3s_args(document), str, str, values)}


def _k3d_flag(entry: Any) -> str:
    argument = str(entry.get("arg")) if isinstance(entry, dict) else ""
    return argument.removeprefix(_K3D_PREFIX) if argument.startswith(_K3D_PREFIX) else ""


def _write_k3d(document: Document, values: Values) -> Document:
    def entry(flag: str) -> Document:
        return {"arg": _K3D_PREFIX + flag, "nodeFilters": ["server:*", "agent:*"]}

    entries = _at(document, _K3D_ARGS, [])
    roles = {"server", "agent"} if document.get("agents") else {"server"}
    for old in entries:
        name = split_flag(_k3d_flag(old))[0]
        if name in as_flags(values) and not roles <= _k3d_roles(old):
            raise InputError(
                f"its {name} is for some nodes only, and the reservation is for all; "
                "give it the nodeFilters server:* and agent:*, or remove it"
            )
    return _put(document, _K3D_ARGS, _replace_flags(entries, _k3d_flag, entry, values))


def _k3d_roles(entry: Document) -> set[str]:
    named = set(re.findall("server|agent|all", str(entry.get("nodeFilters") or "all")))
    return {"server", "agent"} if "all" in named else named


def _kind_patches(document: Document) -> dict[int, Document]:
    """The kubelet's patches, by their place in the list."""
    patches: dict[int, Document] = {}
    for place, text in enumerate(_at(document, ("kubeadmConfigPatches",), [])):
        try:
            patch = yaml.safe_load(str(text))
        except (yaml.YAMLError, ValueError, RecursionError):
            raise InputError(f"kubeadmConfigPatches[{place}] is not valid YAML") from None
        if isinstance(patch, dict) and patch.get("kind") == HEADER["kind"]:
            if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
                raise InputError(
                    f"kubeadmConfigPatches[{place}] uses aliases; write it out in full"
                )
            patches[place] = patch
    return patches


def _is_kind_cluster(document: Document) -> bool:
    """Many operators have a kind named Cluster too."""
    group = str(document.get("apiVersion", "kind."))
    return document.get("kind") == "Cluster" and group.startswith("kind.")


def _read_kind(document: Document) -> Values:
    values: Values = {}
    for patch in _kind_patches(document).values():
        values = merge_patch(values, patch)
    return values


def _write_kind(document: Document, values: Values) -> Document:
    texts = list(_at(document, ("kubeadmConfigPatches",), []))
    place, patch = max(_kind_patches(document).items(), default=(len(texts), {}))
    if patch and "#" in texts[place]:
        # Written anew it would lose its comments. A later patch wins just as well.
        place, patch = len(texts), {}
    texts[place : place + 1] = [dump_yaml(merge_patch({"kind": HEADER["kind"], **patch}, values))]
    return {**document, "kubeadmConfigPatches": texts}


FORMS: Mapping[str, Form] = {
    "drop-in": _nested(
        HEADER, _is(HEADER["kind"]), (), "a *.conf file in the kubelet's --config-dir"
    ),
    "kubeadm": _nested(
        HEADER,
        _is(HEADER["kind"]),
        (),
        "the file for `kubeadm init --config`, or the kubelet's own --config",
        ("evictionHard",),
    ),
    "kind": Form(
        {"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster"},
        _is_kind_cluster,
        _read_kind,
        _write_kind,
        "the file for `kind create cluster --config`",
    ),
    "k3d": Form(
        {"apiVersion": "k3d.io/v1alpha5", "kind": "Simple"},
        _is("Simple"),
        lambda document: flag_values(map(_k3d_flag, _at(document, _K3D_ARGS, []))),
        _write_k3d,
        "the file for `k3d cluster create --config`",
        RESERVING_MAPS,
    ),
    "nodeadm": _nested(
        {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"},
        _is("NodeConfig"),
        ("spec", "kubelet", "config"),
        "the NodeConfig in the instance's user data",
    ),
    # Before "talos": a configuration that has this document rejects .machine.kubelet.
    "talos-1.14": _nested(
        _TALOS_KUBELET,
        lambda document: _TALOS_KUBELET.items() <= document.items(),
        ("config",),
        "a patch for `talosctl patch machineconfig`, where that has a KubeletConfig document",
        ("systemReserved", "evictionHard"),
    ),
    "talos": _nested(
        {},
        lambda document: "kind" not in document and bool({"machine", "cluster"} & document.keys()),
        ("machine", "kubelet", "extraConfig"),
        "a patch for `talosctl patch machineconfig`; where that has a KubeletConfig document, "
        "use the form talos-1.14",
        ("systemReserved", "evictionHard"),
    ),
    "k3s": Form(
        {},
        lambda document: not {"kind", "machine", *RESERVING_MAPS} & document.keys(),
        lambda document: flag_values(map(str, _k3s_args(document))),
        _write_k3s,
        "/etc/rancher/k3s/config.yaml, or RKE2's",
        RESERVING_MAPS,
    ),
}


def form_text(form: str, values: Values) -> str:
    """A new file of this form that holds exactly these values."""
    if form == "flags":
        return with_flags("", values)
    return dump_yaml(FORMS[form].write(FORMS[form].blank, values))
