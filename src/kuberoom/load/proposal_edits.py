"""The edits that put a proposal into the user's own manifests and values files."""

from collections.abc import Sequence
from pathlib import Path

from kuberoom.analysis.rightsize.patches import why_unpatchable
from kuberoom.analysis.rightsize.proposal import Change
from kuberoom.findings.proposal import NoPatch, NothingWritten, NotInFiles, NotWritten
from kuberoom.load.inputs import PathLike
from kuberoom.load.manifest_edit import Manifests, is_built, refuse_sources
from kuberoom.load.value_files import Source, ValueEdits, app_edits, chart_edits
from kuberoom.model.report import Verdict


def proposal_edits(
    source: Source, changes: Sequence[Change], fit: Verdict, values_file: PathLike | None
) -> ValueEdits:
    if fit == "fail":
        return ValueEdits(facts=[NothingWritten(source.paths)])
    if values_file is not None:
        edits, plain = chart_edits(source, changes, Path(values_file)), []
    else:
        edits, built = app_edits(source, changes), list(filter(is_built, source.paths))
        refuse_sources([] if edits.has_apps else built)
        plain = [path for path in source.paths if path not in built]
    manifests = Manifests(plain, source.namespace or "default", edits.files)
    for change in (change for change in changes if change.current.key not in edits.covered):
        if cause := why_unpatchable(change.current, change.proposed):
            edits.facts.append(NotWritten(NoPatch(change.current.key, cause)))
        elif missing := manifests.add(change.patches):
            edits.facts.append(NotInFiles(str(change.current), str(missing)))
    edits.files |= manifests.edited()
    edits.originals = manifests.originals() | edits.originals
    return edits
