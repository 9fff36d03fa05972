"""Putting one platform's reservation into a form, a file, or a comparison with that file."""

from collections.abc import Iterator
from dataclasses import dataclass

from kuberoom.analysis.reserve.derive import Reservation
from kuberoom.analysis.reserve.derive_report import Emitted
from kuberoom.analysis.reserve.values import carried, differences
from kuberoom.errors import InputError
from kuberoom.findings.kubelet import (
    FileUnusable,
    FlagOverridesMap,
    NewDropInMisnamed,
    ThresholdsAssumed,
    ValueDrifted,
    ValuesReplaced,
)
from kuberoom.formats.files import STDIN
from kuberoom.formats.kubelet.forms import form_text
from kuberoom.kube.kubelet.config import DEFAULTS, Layer, Values, merge_patch
from kuberoom.kube.kubelet.platforms import PLATFORMS, preset
from kuberoom.load.inputs import PathLike
from kuberoom.load.kubelet_file import FORM_NAMES, FormFile, open_form_file
from kuberoom.model.report import Finding
from kuberoom.model.resources import NOTHING

# The other presets depend on the machine's size, which a file for all nodes cannot know.
_FIXED_PRESETS = {"k3s", "k3d", "rke2", "kind", "kubeadm", "talos", "talos-control-plane"}


@dataclass(frozen=True)
class Emission:
    """`values` are the reservation's own, with all that the target's form must carry along."""

    target: FormFile
    values: Values
    base: Layer

    @property
    def text(self) -> str:
        return form_text(self.target.form, self.values)

    @property
    def whole(self) -> Values:
        """All that the target would declare once it is written."""
        return merge_patch(self.target.declared().values, self.values)

    def drift(self) -> Iterator[Finding]:
        declared = self.target.declared()
        if not self.target.text.strip():
            yield FileUnusable(self.target.name).finding()
        else:
            for difference in differences(self.values, declared.values):
                yield ValueDrifted(self.target.name, *difference).finding()
        for refusal in declared.refusals:
            yield FileUnusable(self.target.name, refusal).finding()

    def replaced(self) -> Iterator[Finding]:
        """The only trace of the values that writing the file overwrites."""
        changes = differences(self.values, self.target.declared().values)
        if old := {key: found for key, _, found in changes if found is not None}:
            yield ValuesReplaced(self.target.name, old).finding()

    def deliver(self, file: PathLike | None, *, hold: bool) -> Emitted:
        """Write the target if it is a `file` that has drifted, unless told to `hold`."""
        if file is None:
            return Emitted(self.target.form, self.text)
        drifted = any(self.drift())
        if drifted and not hold:
            self.target.write(self.values)
        return Emitted(self.target.form, self.text, str(file), drifted and not hold, drifted)

    def notes(self) -> Iterator[Finding]:
        target = self.target
        for flag in target.overriding_flags():
            yield FlagOverridesMap(target.name, flag).finding()
        is_new = target.name and not target.documents
        if is_new and target.form == "drop-in" and not target.name.endswith(".conf"):
            yield NewDropInMisnamed(target.name).finding()
        if self.target.replaced_maps() and self.base.basis == "assumed":
            yield ThresholdsAssumed(target.name or target.form, self.base.origin).finding()


def chosen_target(emit: str | None, write: PathLike | None, check: bool) -> FormFile | None:
    """The file or the bare form that the flags name."""
    if emit is not None and emit not in FORM_NAMES:
        raise InputError(f"--emit: {emit!r} is not a form; use one of {', '.join(FORM_NAMES)}")
    if str(write) == STDIN:
        raise InputError("--write needs a file; to print the configuration, use --emit FORM")
    if write is not None:
        return open_form_file(write, emit)
    if check:
        raise InputError("--check compares a file with the records; name it with --write FILE")
    return None if emit is None else FormFile("", emit)


def emission(reservation: Reservation, own: Values, target: FormFile) -> Emission:
    base = _platform_settings(reservation, target.form)
    values = carried(own, target.declared().values, base.values, target.replaced_maps())
    return Emission(target, values, base)


def _platform_settings(reservation: Reservation, form: str) -> Layer:
    """What the platform sets by itself: as recorded, else by its preset, else the defaults."""
    for evidence in reversed(reservation.evidence):
        if evidence.config is not None:
            return Layer(evidence.source, evidence.config.reserving_maps(), "measured")
    platform = reservation.platform.lower()
    for name in (
        form.removesuffix("-1.14"),
        platform,
        platform.split("-")[0],
    ):
        if name in _FIXED_PRESETS:
            return preset(name, NOTHING)
        if name in PLATFORMS:
            return Layer(
                f"the {name} preset", {"evictionHard": PLATFORMS[name].thresholds}, "assumed"
            )
    return DEFAULTS
