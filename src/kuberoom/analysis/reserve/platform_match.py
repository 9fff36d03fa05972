"""Whether a reservation was measured on the kind of node that it is about to be applied to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kuberoom.analysis.reserve.derive import Reservation
from kuberoom.analysis.reserve.kubelet import CLOUDS, Kubelet
from kuberoom.findings.reservations import PlatformMismatch
from kuberoom.model.cluster import ARCH, Node
from kuberoom.model.report import Finding
from kuberoom.model.resources import NOTHING

_ARCHITECTURES = {"amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64"}
_IN_VERSION = {"k3s", "rke2", "gke", "eks"}
_DISTRIBUTIONS = {*_IN_VERSION, "aks", "openshift"}
_SYNONYMS = {"k3d": "k3s", "x86_64": "amd64", "x64": "amd64", "aarch64": "arm64"}
_DESKTOPS = {"darwin", "macos", "desktop", "wsl2", "orbstack", "colima"}


def platform_mismatches(reservation: Reservation, nodes: Sequence[Node]) -> Iterator[Finding]:
    """A platform's name is free text, so only what it or its records show is compared."""
    words = {_SYNONYMS.get(w, w) for w in re.findall(r"\w+", reservation.platform.lower())}
    versions = {e.kubelet_version for e in reservation.evidence if e.kubelet_version}
    recorded = {Kubelet(Node("", NOTHING, kubelet_version=v)).distribution for v in versions}
    differing = defaultdict(list)
    for node in nodes:
        if traits := tuple(_other_traits(node, words, recorded)):
            differing[traits].append(node.name)
    for traits, names in differing.items():
        yield PlatformMismatch(reservation.platform, names, traits).finding()


def _other_traits(node: Node, words: set[str], recorded: set[str | None]) -> Iterator[str]:
    architecture, distribution = node.labels.get(ARCH), Kubelet(node).distribution
    if architecture and words & _ARCHITECTURES and architecture not in words:
        yield architecture
    named = _DISTRIBUTIONS & {*recorded, *words}
    if distribution is None:
        if named and node.kubelet_version:
            yield f"not {' or '.join(sorted(named))}"
    elif distribution not in named and (
        named
        or words & {"kind", "talos"}
        or (recorded and distribution in _IN_VERSION)
        or (words & _DESKTOPS and distribution in CLOUDS)
    ):
        yield distribution
