"""Putting the figures into Bash and PowerShell installers."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from kuberoom.analysis.envelope.embed import EmbedReport, embed_report
from kuberoom.analysis.envelope.overhead import minimum_derivation
from kuberoom.analysis.envelope.scripts import Script, parse_script
from kuberoom.analysis.envelope.waterfall import Job
from kuberoom.analysis.reserve.derive import Reservations
from kuberoom.analysis.reserve.values import kubelet_values
from kuberoom.analysis.vm.settings import node_minimum, standing_overhead
from kuberoom.errors import InputError
from kuberoom.findings.installers import NoRecords
from kuberoom.findings.machines import resize_advice
from kuberoom.formats.files import MAX_TEXT_BYTES
from kuberoom.formats.installer import Figures, installer_block
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.formats.text import decode, encode_like
from kuberoom.formats.writing import as_read, write_files
from kuberoom.load.inputs import PathLike, as_paths
from kuberoom.load.machines import daemons_of, maybe_charged_twice
from kuberoom.load.reservations import load_reservations
from kuberoom.model.report import Derivation, Finding
from kuberoom.model.resources import NOTHING, Resources

_PLATFORM_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ._/+@:-]*")


def embed_figures(
    files: PathLike | Sequence[PathLike],
    *,
    check: bool = False,
    records: PathLike | Sequence[PathLike] = (),
    config: PathLike | None = None,
    explain: bool = False,
) -> EmbedReport:
    """Write the block of constants, reservations and functions into Bash and PowerShell scripts.

    The figures come from the settings, and from `records` or those that the settings list. All
    files change or none does. With `check`, nothing is written and any drift is a fail.
    """
    settings = load_settings(config)
    contents = {name: _read_script(name) for name in _distinct(as_paths(files))}
    scripts = [_parsed(name, content) for name, content in contents.items()]
    reservations = load_reservations(as_paths(records), settings, config)
    figures = _figures(settings, reservations)
    blocks = {script.language: installer_block(script.language, figures) for script in scripts}
    twice = [f for r in reservations.platforms.values() for f in maybe_charged_twice(r, settings)]
    report = embed_report(
        scripts,
        blocks,
        list(reservations.platforms),
        check=check,
        findings=[*reservations.findings, *_no_platforms(reservations), *twice],
        explanations=list(_explain(settings, reservations)) if explain else (),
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


def _figures(settings: Settings, reservations: Reservations) -> Figures:
    envelope, reserve = settings.envelope, int(settings.topology.vm_reserve)
    overhead, minimum = standing_overhead(envelope), node_minimum(envelope)
    job = Job(envelope.floor, envelope.whole_cpus)
    if not minimum.memory:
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
        "ANCHOR": envelope.anchor,
        "RESIZE_ADVICE": resize_advice(minimum + Resources(memory=reserve)),
    }
    platforms = [
        (daemons_of(each), kubelet_values(each.kube_reserved, NOTHING, each.eviction_hard))
        for each in reservations.platforms.values()
    ]
    return Figures(constants, platforms)


def _no_platforms(reservations: Reservations) -> Iterator[Finding]:
    if not reservations.platforms and not reservations.unmeasured:
        yield NoRecords().finding()


def _explain(settings: Settings, reservations: Reservations) -> Iterator[Derivation]:
    yield minimum_derivation(settings.envelope)
    for reservation in reservations.platforms.values():
        yield from reservation.derivations()
