"""Patches as a Kustomize component, with a second one that undoes it."""

import hashlib
import re
from collections.abc import Sequence

from kuberoom.analysis.rightsize.report import Patch
from kuberoom.formats.yaml_output import dump_yaml

KUSTOMIZATION = "kustomization.yaml"
MARK = "# Written by kuberoom rightsize.\n"
_LONGEST_STEM = 150


def patch_files(patches: Sequence[Patch]) -> dict[str, str]:
    """Text by relative path. The folder `rollback` restores what the patches change."""
    files = {}
    for folder in ("", "rollback/"):
        entries: list[dict[str, object]] = []
        for patch in patches:
            name = _file_stem(patch)
            files[f"{folder}{name}.yaml"] = dump_yaml(patch.rollback if folder else patch.patch)
            # A JSON patch does not name its object. Kustomize reads these as regular expressions.
            names = {"kind": patch.kind, "namespace": patch.namespace, "name": patch.name}
            target = {field: value.replace(".", r"\.") for field, value in names.items()}
            entries.append(
                {"path": f"{name}.yaml", **({"target": target} if patch.type == "json" else {})}
            )
        header = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
        files[folder + KUSTOMIZATION] = MARK + dump_yaml({**header, "patches": entries})
    return files


def _file_stem(patch: Patch) -> str:
    """An object's name may have 253 characters, which leaves no room in a file's."""
    stem = re.sub(r"[^a-z0-9._-]", "-", f"{patch.namespace}_{patch.kind}_{patch.name}".lower())
    if len(stem) <= _LONGEST_STEM:
        return stem
    return f"{stem[:_LONGEST_STEM]}_{hashlib.sha256(stem.encode()).hexdigest()[:12]}"
