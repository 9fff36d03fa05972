"""Each platform's reservation, from records, samples and settings."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from kuberoom.analysis.reserve.derive import Reservations, ReservePolicy, derive, platform_names
from kuberoom.analysis.reserve.record import Evidence
from kuberoom.analysis.reserve.settings import NodeType
from kuberoom.errors import InputError
from kuberoom.formats.measurement import read_evidence
from kuberoom.formats.settings import Settings, settings_path
from kuberoom.load.inputs import PathLike


def load_reservations(
    records: Sequence[PathLike],
    settings: Settings,
    config: PathLike | None,
    *,
    platform: str | None = None,
    node_type: NodeType | None = None,
    more: Sequence[Evidence] = (),
) -> Reservations:
    """Derive from `records` and `more`, or with neither from the files that the settings list.

    `platform` labels sample CSV, and is the only platform in the result.
    """
    files = [(path, platform) for path in records]
    listed = not (files or more)
    if listed:
        files = list(_listed_files(settings, settings_path(config)))
    evidence = list(more)
    for path, label in dict.fromkeys(files):
        found = read_evidence(path, label, settings.reserve.cpu_percentile)
        if listed and label and found[0].platform.lower() != label.lower():
            raise InputError(
                f"{path}: this is a record of {found[0].platform}, "
                f"but it is listed under [reserve.platform.{label}]"
            )
        evidence += found
    smallest = settings.envelope.node_minimum.memory
    policy = ReservePolicy(settings.reserve, settings.topology, smallest, node_type)
    seen = () if listed else platform_names(evidence)
    return derive(evidence, policy, [platform] if platform else seen)


def _listed_files(settings: Settings, file: Path | None) -> Iterator[tuple[PathLike, str | None]]:
    folder = file.parent if file else Path()
    lists = {name: table.records for name, table in settings.reserve.platform.items()}
    for label, patterns in [(None, settings.reserve.records), *lists.items()]:
        for pattern in patterns:
            found = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
            if not found:
                raise InputError(f"{file}: records: no file matches {pattern!r}")
            yield from ((folder / name, label) for name in found)
