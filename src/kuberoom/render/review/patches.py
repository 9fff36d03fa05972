"""A review's patches: a Kustomize component for each wave and owner, and kubectl commands."""

import hashlib
import json
import re
import shlex
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from kuberoom.analysis.rightsize.report import Patch
from kuberoom.formats.kubelet.forms import form_text
from kuberoom.model.progress import Progress, tracked
from kuberoom.render.patches import MARK, patch_files
from kuberoom.review.report import Action, ReviewReport, Wave

_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")
_IMMUTABLE = {"Job", "Pod"}
_NOBODY = "_unowned"


def review_patches(report: ReviewReport, progress: Progress) -> dict[str, str]:
    """Text by path within the review's folder."""
    grouped: dict[str, list[Patch]] = defaultdict(list)
    for owner in report.owners:
        for action in owner.proposals:
            folder = wave_folder(report.waves[action.wave - 1])
            grouped[f"{folder}/{folder_name(owner.name)}"] += action.patches
    files = {
        f"{folder}/{name}": text.removeprefix(MARK)
        for folder, patches in tracked(grouped.items(), "Making patches", progress)
        if patches
        for name, text in patch_files(patches).items()
    }
    for wave in report.waves:
        for pool in wave.reservations:
            folder = f"{wave_folder(wave)}/{folder_name(pool.pool)}"
            files[f"{folder}/50-reserve.conf"] = drop_in(pool.patch)
            files[f"{folder}/rollback/50-reserve.conf"] = drop_in(pool.rollback)
    return files


def commands(action: Action, context: str, *, rollback: bool = False) -> str:
    """For a POSIX shell. They name the context, so that they cannot go to another cluster."""

    def command(patch: Patch) -> str:
        body = patch.rollback if rollback else patch.patch
        body = body if patch.type == "json" else {"spec": body["spec"]}
        words = ["kubectl", *([f"--context={context}"] if context else []), "patch"]
        words += [f"{patch.kind.lower()}/{patch.name}", f"--namespace={patch.namespace}"]
        words += [f"--type={patch.type}", "-p", json.dumps(body, separators=(",", ":"))]
        return shlex.join(words)

    if action.kind in _IMMUTABLE and action.patches:
        return f"# A {action.kind} cannot be patched in place. Patch its manifest instead."
    return "\n".join(map(command, action.patches))


def wave_folder(wave: Wave) -> str:
    return f"patches/{wave.number}-{wave.name}"


def drop_in(values: Mapping[str, Any]) -> str:
    return form_text("drop-in", dict(values))


def folder_name(name: str | None) -> str:
    """An owner is free text. Its folder is safe on any file system, and no other owner's."""
    if name is None:
        return _NOBODY
    if _PLAIN_NAME.fullmatch(name) and not _WINDOWS_DEVICE.fullmatch(name):
        return name
    readable = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40]
    return f"{readable}+{hashlib.sha256(name.encode()).hexdigest()[:8]}"
