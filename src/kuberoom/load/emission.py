"""Putting one platform's reservation into a form, a file, or a comparison with that file."""

from collections.abc import Iterator
from dataclasses import dataclass

from kuberoom.analysis.reserve.derive import Reservation
from kuberoom.analysis.reserve.values import carried, differences
from kuberoom.formats.kubelet.forms import form_text
from kuberoom.kube.kubelet.config import DEFAULTS, Layer, Values, merge_patch
from kuberoom.kube.kubelet.platforms import PLATFORMS, preset
from kuberoom.load.kubelet_file import FormFile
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
        causes = [
            f"{key} is {'missing' if found is None else found}, and should be {wanted}"
            for key, wanted, found in differences(self.values, declared.values)
        ]
        if not self.target.text.strip():
            causes = ["the file is missing or empty"]
        for cause in (*causes, *declared.refusals):
            remedy = (
                "Run this again without --check, then restart the kubelet or recreate the node."
            )
            yield Finding("drift", "error", self.target.name, f"{cause}.", remedy)

    def replaced(self) -> Iterator[Finding]:
        """The only trace of the values that writing the file overwrites."""
        changes = differences(self.values, self.target.declared().values)
        if old := [f"{key} was {found}" for key, _, found in changes if found is not None]:
            remedy = "To keep one, declare it under [reserve] and run this again."
            yield Finding("values-replaced", "info", self.target.name, f"{'; '.join(old)}.", remedy)

    def notes(self) -> Iterator[Finding]:
        target = self.target
        for flag in target.overriding_flags():
            message = f"It also passes the kubelet --{flag}, which replaces that whole map."
            yield Finding("setting-ignored", "warning", target.name, message, "Remove the flag.")
        is_new = target.name and not target.documents
        if is_new and target.form == "drop-in" and not target.name.endswith(".conf"):
            yield Finding(
                "setting-ignored",
                "warning",
                target.name,
                "In its --config-dir the kubelet skips a file that is not named *.conf, and as "
                "its --config this one would drop the disk thresholds.",
                "Name it *.conf, or use --emit kubeadm for a main file.",
            )
        if self.target.replaced_maps() and self.base.basis == "assumed":
            yield Finding(
                "thresholds-assumed",
                "info",
                self.target.name or self.target.form,
                "This form replaces all hard thresholds, so it restates those for the disk. No "
                f"record holds the node's own; they come from {self.base.origin}.",
                "Compare them with the node's /configz, or use a drop-in.",
            )


def emission(reservation: Reservation, own: Values, target: FormFile) -> Emission:
    base = platform_settings(reservation, target.form)
    values = carried(own, target.declared().values, base.values, target.replaced_maps())
    return Emission(target, values, base)


def platform_settings(reservation: Reservation, form: str) -> Layer:
    """What the platform sets by itself: as recorded, else by its preset, else the defaults."""
    for evidence in reversed(reservation.evidence):
        if evidence.config is not None:
            return Layer(evidence.source, evidence.config.reserving_maps(), "measured")
    for name in (form, reservation.platform, reservation.platform.split("-")[0]):
        if name in _FIXED_PRESETS:
            return preset(name, NOTHING)
        if name in PLATFORMS:
            return Layer(
                f"the {name} preset", {"evictionHard": PLATFORMS[name].thresholds}, "assumed"
            )
    return DEFAULTS
