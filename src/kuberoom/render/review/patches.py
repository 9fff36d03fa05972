"""A review's patches as files: a Kustomize component for each wave and owner."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from kuberoom.analysis.rightsize.report import Patch
from kuberoom.formats.kubelet.forms import form_text
from kuberoom.model.progress import Progress, tracked
from kuberoom.render.patches import MARK, patch_files
from kuberoom.review.report import ReviewReport, Wave

_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")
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
