"""The block that installers carry: one set of figures, written in Bash and in PowerShell."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from msgspec import Struct

from kuberoom.analysis.envelope.scripts import BEGIN, END, Language
from kuberoom.analysis.vm.daemons import Daemons
from kuberoom.formats.kubelet.forms import form_text
from kuberoom.kube.kubelet.config import Values
from kuberoom.model.resources import Resources

_NOTICE = (
    "# Written by `kuberoom embed` from kuberoom.toml and the records. Do not edit it here.",
    "# CPU is in millicores and memory in bytes.",
)
_OVERRIDE_HINT = (
    "To override a figure, set the environment variable KUBEROOM_FLOOR (the smallest job) or "
    "KUBEROOM_OVERHEAD, like cpu=500m,memory=1Gi."
)


class Figures(Struct, frozen=True):
    """Each platform comes with its kubelet settings other than `systemReserved`.

    The scripts write that map themselves, since it depends on the machine.
    """

    constants: Mapping[str, int | str]
    platforms: Sequence[tuple[Daemons, Values]]


def installer_block(language: Language, figures: Figures) -> str:
    suffix, data = ("sh", _bash) if language == "bash" else ("ps1", _powershell)
    functions = files(__name__).joinpath(f"functions.{suffix}").read_text(encoding="ascii")
    return "\n".join([BEGIN, *_NOTICE, *data(figures), "", functions + END, ""])


def _constants(figures: Figures) -> dict[str, int | str]:
    most = Resources.peak(daemons.total for daemons, _ in figures.platforms)
    constants = {
        **figures.constants,
        "MOST_RESERVED_CPU": most.cpu,
        "MOST_RESERVED_MEMORY": most.memory,
        "OVERRIDE_HINT": _OVERRIDE_HINT,
        "DROPIN_HEADER": form_text("drop-in", {}).rstrip("\n"),
    }
    return {f"KUBEROOM_{name}": value for name, value in constants.items()}


def _settings(values: Values) -> str:
    return form_text("drop-in", values).removeprefix(form_text("drop-in", {})).rstrip("\n")


def _has_twin(name: str, figures: Figures) -> bool:
    """Case counts only between platforms that the settings tell apart by it."""
    return sum(daemons.platform.lower() == name.lower() for daemons, _ in figures.platforms) > 1


def _in_any_case(name: str) -> str:
    """A `case` pattern, since a POSIX shell cannot change case without another program."""
    return "".join(f"[{c.upper()}{c.lower()}]" if c.isalpha() else shlex.quote(c) for c in name)


def _fields(daemons: Daemons, values: Values) -> dict[str, int | str]:
    return {
        "reserved_cpu": daemons.total.cpu,
        "reserved_memory": daemons.total.memory,
        "system_cpu": daemons.system_reserved.cpu,
        "system_memory": daemons.system_reserved.memory,
        "system_storage": daemons.system_reserved.amount("ephemeral-storage"),
        "vm_part": daemons.vm_part,
        "whole_machine": int(daemons.whole_machine),
        "settings": _settings(values),
    }


def _bash(figures: Figures) -> Iterator[str]:
    def literal(value: int | str) -> str:
        return str(value) if isinstance(value, int) else "'" + value.replace("'", "'\\''") + "'"

    yield from (f"{name}={literal(value)}" for name, value in _constants(figures).items())
    yield from ("", "_kuberoom_platform() {", '  case "$1" in')
    for daemons, values in figures.platforms:
        platform = daemons.platform
        pattern = literal(platform) if _has_twin(platform, figures) else _in_any_case(platform)
        yield f"    {pattern}) # {platform}"
        yield from (f"      {name}={literal(v)}" for name, v in _fields(daemons, values).items())
        yield "      ;;"
    yield from ("    *) return 1 ;;", "  esac", "}")


def _powershell(figures: Figures) -> Iterator[str]:
    def literal(value: int | str) -> str:
        return f"{value}L" if isinstance(value, int) else "'" + value.replace("'", "''") + "'"

    yield from (f"${name} = {literal(value)}" for name, value in _constants(figures).items())
    yield from ("", "function Get-KuberoomPlatform([string] $Platform) {")
    for daemons, values in figures.platforms:
        equals = "-ceq" if _has_twin(daemons.platform, figures) else "-eq"
        yield f"    if ($Platform {equals} {literal(daemons.platform)}) {{"
        yield "        return @{"
        yield from (f"{'':12}{name} = {literal(v)}" for name, v in _fields(daemons, values).items())
        yield from ("        }", "    }")
    yield "}"
