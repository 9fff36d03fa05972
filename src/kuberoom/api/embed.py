"""Putting the figures into Bash and PowerShell installers."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kuberoom.analysis.envelope.embed import EmbedReport, embed_report
from kuberoom.analysis.envelope.overhead import (
    Overhead,
    choose_overhead,
    largest_footprint,
    minimum_derivation,
    release_derivation,
)
from kuberoom.analysis.envelope.scripts import Script, parse_script
from kuberoom.analysis.envelope.waterfall import Job, total
from kuberoom.analysis.reserve.derive import Reservations
from kuberoom.analysis.reserve.values import kubelet_values
from kuberoom.errors import InputError
from kuberoom.findings.installers import NoRecords
from kuberoom.formats.files import MAX_TEXT_BYTES
from kuberoom.formats.installer import Figures, installer_block
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.formats.text import decode, encode_like
from kuberoom.formats.writing import as_read, write_files
from kuberoom.load.inputs import HelmOptions, PathLike, as_paths
from kuberoom.load.machines import daemons_of, maybe_charged_twice
from kuberoom.load.overhead import load_releases
from kuberoom.load.reservations import load_reservations
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.report import Derivation, Finding
from kuberoom.model.resources import NOTHING, Resources

_PLATFORM_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ._/+@:-]*")


def embed_figures(
    files: PathLike | Sequence[PathLike],
    *,
    check: bool = False,
    records: PathLike | Sequence[PathLike] = (),
    overhead_from: PathLike | Sequence[PathLike] = (),
    helm: HelmOptions | None = None,
    profiles: PathLike | Sequence[PathLike] = (),
    namespace: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
) -> EmbedReport:
    """Write the block of constants, reservations and functions into Bash and PowerShell scripts.

    The figures come from the settings, and from `records` or those that the settings list. All
    files change or none does. With `check`, nothing is written and any drift is a fail.

    With `overhead_from`, the overhead is what those charts or manifests request at rest, at the
    largest of their `profiles`, plus the control plane and add-ons in the settings.
    """
    settings = load_settings(config)
    contents = {name: _read_script(name) for name in _distinct(as_paths(files))}
    scripts = [_parsed(name, content) for name, content in contents.items()]
    reservations = load_reservations(as_paths(records), settings, config)
    releases = load_releases(
        overhead_from, profiles, helm, namespace, Snapshot(), settings, "embed --overhead-from"
    )
    overhead = _overhead(settings, releases)
    figures = _figures(settings, total(overhead.lines), reservations)
    blocks = {script.language: installer_block(script.language, figures) for script in scripts}
    twice = [f for r in reservations.platforms.values() for f in maybe_charged_twice(r, settings)]
    report = embed_report(
        scripts,
        blocks,
        list(reservations.platforms),
        check=check,
        findings=[
            *reservations.findings,
            *_no_platforms(reservations),
            *twice,
            *(overhead.findings if releases else ()),
        ],
        explanations=list(_explain(settings, releases, reservations)) if explain else (),
    )
    write_files(
        {
            Path(script.name): encode_like(
                contents[script.name], script.with_block(blocks[script.language])
            )
            for script, file in zip(scripts, report.files, strict=True)
            if file.state == "written"
        },
        as_read({Path(name): content for name, content in contents.items()}),
    )
    return report


def _distinct(names: list[str]) -> list[str]:
    if not names:
        raise InputError("name at least one script")
    first: dict[Path, str] = {}
    for name in names:
        first.setdefault(Path(os.path.realpath(name)), name)
    return list(first.values())


def _read_script(name: str) -> bytes:
    path = Path(name)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES or not path.is_file():
            raise InputError(f"{name}: not a regular file of at most {MAX_TEXT_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None


def _parsed(name: str, content: bytes) -> Script:
    try:
        text = decode(content)
        encode_like(content, text)  # What cannot be written back is refused before any change.
    except UnicodeError as error:
        raise InputError(f"{name}: its text is damaged: {error}") from None
    return parse_script(name, text)


def _overhead(settings: Settings, releases: Mapping[str, Release]) -> Overhead:
    for unknown in (u for release in releases.values() for u in release.unknowns):
        if "steady" in unknown.scenarios:
            found = unknown.finding
            raise InputError(
                f"--overhead-from: not all of its pods can be counted. {found.subject}: "
                f"{found.message} {found.remedy}"
            )
    return choose_overhead(settings.envelope, release=largest_footprint(releases.values()))


def _figures(settings: Settings, overhead: Resources, reservations: Reservations) -> Figures:
    envelope, reserve = settings.envelope, int(settings.topology.vm_reserve)
    job = Job(envelope.floor, envelope.whole_cpus, envelope.whole_gib)
    if not (overhead + job.floor).memory:
        raise InputError("envelope: overhead plus floor has no memory, so it sizes no node")
    if others := job.names[2:]:
        raise InputError(f"envelope.floor: the scripts check CPU and memory, and not {others[0]}")
    for name in reservations.platforms:
        if not _PLATFORM_NAME.fullmatch(name):
            raise InputError(
                f"platform {name!r} cannot be named in a script; use letters, digits and ._/+@:-"
            )
    constants: dict[str, int | str] = {
        "VM_RESERVE": reserve,
        "NODES": settings.topology.nodes,
        "OVERHEAD_CPU": overhead.cpu,
        "OVERHEAD_MEMORY": overhead.memory,
        "FLOOR_CPU": job.floor.cpu,
        "FLOOR_MEMORY": job.floor.memory,
        "CPU_STEP": job.cpu_step,
        "MEMORY_STEP": job.memory_step,
        "ANCHOR": envelope.anchor,
    }
    platforms = [
        (daemons_of(each), kubelet_values(each.kube_reserved, NOTHING, each.eviction_hard))
        for each in reservations.platforms.values()
    ]
    return Figures(constants, platforms)


def _no_platforms(reservations: Reservations) -> Iterator[Finding]:
    if not reservations.platforms and not reservations.unmeasured:
        yield NoRecords().finding()


def _explain(
    settings: Settings, releases: Mapping[str, Release], reservations: Reservations
) -> Iterator[Derivation]:
    yield minimum_derivation(settings.envelope, largest_footprint(releases.values()))
    yield from (release_derivation(label, release) for label, release in releases.items())
    for reservation in reservations.platforms.values():
        yield from reservation.derivations()
