"""The hooks of Helm and Argo CD, in Helm's terms."""

import re

from msgspec.structs import replace

from kuberoom.model.constraints import Labels
from kuberoom.model.workload import Hook, Strategy, Workload

HELM_HOOK = "helm.sh/hook"
ARGO_HOOK = "argocd.argoproj.io/hook"
DELETED_ON_SUCCESS = "hook-succeeded"

# Argo CD does not tell an install from an upgrade: each is a sync.
_BEFORE, _AFTER = ("pre-install", "pre-upgrade"), ("post-install", "post-upgrade")


def read_hook(annotations: Labels) -> Hook | None:
    if HELM_HOOK not in annotations and ARGO_HOOK not in annotations:
        return None

    def listed(name: str) -> tuple[str, ...]:
        return tuple(annotations.get(name, "").lower().replace(",", " ").split())

    def number(name: str) -> int:
        # Both tools take a weight that is not a number as zero.
        text = annotations.get(name, "")
        return int(text) if re.fullmatch(r"[+-]?[0-9]{1,18}", text) else 0

    weight, policies = number("helm.sh/hook-weight"), listed("helm.sh/hook-delete-policy")
    if not listed(ARGO_HOOK):
        return Hook(listed(HELM_HOOK), weight, policies) if listed(HELM_HOOK) else None
    wave = number("argocd.argoproj.io/sync-wave") or weight
    moments = {"presync": _BEFORE, "sync": _BEFORE if wave < 0 else _AFTER, "postsync": _AFTER}
    phases = (phase for name in listed(ARGO_HOOK) for phase in moments.get(name, (name,)))
    if "hooksucceeded" in listed("argocd.argoproj.io/hook-delete-policy"):
        policies = (DELETED_ON_SUCCESS,)
    return Hook(tuple(dict.fromkeys(phases)), wave, policies, "Argo CD")


def as_resident(workload: Workload) -> Workload:
    """A hook that an install creates and nothing deletes is a workload like any other.

    So is one that already runs. Where it is an upgrade hook too, it is deleted and made anew.
    """
    hook = workload.hook
    if hook is None or workload.ends or DELETED_ON_SUCCESS in hook.delete_policies:
        return workload
    if not (hook.runs_at("install") or workload.pods):
        return workload
    strategy = Strategy("Recreate" if hook.runs_at("upgrade") else "OnDelete")
    if workload.behaviour != "deployment":
        strategy = Strategy()
    return replace(workload, hook=None, created_by=hook, strategy=strategy)
