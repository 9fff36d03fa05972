"""Patches as a Kustomize component, with a second one that undoes it."""

import hashlib
import re
from collections.abc import Callable, Sequence

from kuberoom.analysis.rightsize.report import Patch
from kuberoom.render.data import yaml_text

KUSTOMIZATION = "kustomization.yaml"
MARK = "# Written by kuberoom rightsize.\n"
_LONGEST_STEM = 150


def as_pattern(name: str) -> str:
    """Kustomize reads a target's fields as regular expressions."""
    return name.replace(".", r"\.")


def exact_target(patch: Patch) -> dict[str, str]:
    """Empty for a merge patch, which names its own object."""
    names = {"kind": patch.kind, "namespace": patch.namespace, "name": as_pattern(patch.name)}
    return names if patch.type == "json" else {}


def patch_files(
    patches: Sequence[Patch], target_of: Callable[[Patch], dict[str, str]] = exact_target
) -> dict[str, str]:
    """Text by relative path. The folder `rollback` restores what the patches change."""
    files = {}
    for folder in ("", "rollback/"):
        entries: list[dict[str, object]] = []
        for patch in patches:
            name = _file_stem(patch)
            files[f"{folder}{name}.yaml"] = yaml_text(patch.rollback if folder else patch.patch)
            target = target_of(patch)
            entries.append({"path": f"{name}.yaml", **({"target": target} if target else {})})
        header = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
        files[folder + KUSTOMIZATION] = MARK + yaml_text({**header, "patches": entries})
    return files


def _file_stem(patch: Patch) -> str:
    """An object's name may have 253 characters, which leaves no room in a file's."""
    stem = re.sub(r"[^a-z0-9._-]", "-", f"{patch.namespace}_{patch.kind}_{patch.name}".lower())
    if len(stem) <= _LONGEST_STEM:
        return stem
    return f"{stem[:_LONGEST_STEM]}_{hashlib.sha256(stem.encode()).hexdigest()[:12]}"
