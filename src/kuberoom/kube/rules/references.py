"""Workloads as people name them to kubectl: `api`, `deploy/api` or `Deployment/shop/api`."""

import difflib
from collections.abc import Iterable, Sequence

from kuberoom.errors import InputError
from kuberoom.model.report import some
from kuberoom.model.workload import Workload, WorkloadKey

_SHORT_NAMES = {
    "cj": "cronjob",
    "deploy": "deployment",
    "ds": "daemonset",
    "po": "pod",
    "rc": "replicationcontroller",
    "rs": "replicaset",
    "sts": "statefulset",
}
_KINDS = {*_SHORT_NAMES.values(), "job"}


def referred_to(text: str, keys: Iterable[WorkloadKey], flag: str = "") -> list[WorkloadKey]:
    """Those that NAME, KIND/NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME means; at least one."""
    known = list(dict.fromkeys(keys))
    *scope, name = text.strip().split("/")
    named = [key for key in known if key.name == name]
    if len(scope) == 1:
        found = [key for key in named if _is_kind(scope[0], key)]
        found = found or [key for key in named if key.namespace == scope[0]]
    elif scope:
        found = [key for key in named if _is_kind(scope[0], key) and [key.namespace] == scope[1:]]
    else:
        found = named
    if found:
        return found
    nearest = difflib.get_close_matches(name, {key.name for key in known}, n=1)
    meant = some(str(key) for key in known if key.name in nearest)
    hint = f"; did you mean {meant}?" if meant else ""
    raise InputError(f"{flag}{': ' * bool(flag)}nothing in the input is called {text!r}{hint}")


def looks_like_reference(text: str) -> bool:
    """KIND/NAME or KIND/NAMESPACE/NAME of a built-in workload, and not a manifest's file name."""
    kind, *rest = text.lower().split("/")
    kinds = {*_SHORT_NAMES, *_KINDS, *(f"{name}s" for name in _KINDS)}
    is_file = text.lower().endswith((".yaml", ".yml", ".json", ".gz", ".tgz"))
    return kind.removesuffix(".apps") in kinds and len(rest) in {1, 2} and all(rest) and not is_file


def named_workloads(texts: str | Sequence[str], workloads: Iterable[Workload]) -> set[WorkloadKey]:
    """Those that any of the texts means, by their own name or by that of their manifest."""
    keys = {name: w.key for w in workloads for name in (w.alias, w.key) if name}
    given = [texts] if isinstance(texts, str) else texts
    return {keys[name] for text in given for name in referred_to(text, keys)}


def _is_kind(text: str, key: WorkloadKey) -> bool:
    word, kind = text.lower().partition(".")[0], key.kind.lower()
    return _SHORT_NAMES.get(word, word) in {kind, f"{kind}s"}
