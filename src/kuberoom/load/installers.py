"""The scripts that `embed` reads and writes, and the figures that go into them."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from kuberoom.analysis.envelope.scripts import Language, Script, parse_script
from kuberoom.analysis.envelope.waterfall import JobSize
from kuberoom.analysis.reserve.derive import Reservations
from kuberoom.analysis.reserve.values import kubelet_values
from kuberoom.errors import InputError
from kuberoom.formats.files import MAX_TEXT_BYTES
from kuberoom.formats.installer import Figures
from kuberoom.formats.settings import Settings
from kuberoom.formats.text import decode, encode_like
from kuberoom.formats.writing import as_read, write_files
from kuberoom.load.machines import daemons_of
from kuberoom.model.resources import NOTHING, Resources

_PLATFORM_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ._/+@:-]*")


class ScriptFiles:
    """Each file once, however many names it is given by."""

    def __init__(self, names: list[str]) -> None:
        self._contents = {name: _read_script(name) for name in _distinct(names)}
        self.scripts = [_parsed(name, content) for name, content in self._contents.items()]

    def write(self, names: Collection[str], blocks: Mapping[Language, str]) -> None:
        """All of these change or none does. Each keeps its encoding."""
        texts = {s.name: s.with_block(blocks[s.language]) for s in self.scripts if s.name in names}
        write_files(
            {Path(name): encode_like(self._contents[name], text) for name, text in texts.items()},
            as_read({Path(name): content for name, content in self._contents.items()}),
        )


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


def figures_of(settings: Settings, overhead: Resources, reservations: Reservations) -> Figures:
    envelope, reserve = settings.envelope, int(settings.topology.vm_reserve)
    job = JobSize.of(envelope)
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
