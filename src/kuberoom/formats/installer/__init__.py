"""The block that installers carry: one set of figures, written in Bash and in PowerShell."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from msgspec import Struct

from kuberoom.analysis.envelope.scripts import BEGIN, END, Language
from kuberoom.analysis.vm.daemons import Daemons
from kuberoom.formats.kubelet.forms import form_text
from kuberoom.kube.kubelet.config import Values

_NOTICE = (
    "# Written by `kuberoom embed` from kuberoom.toml and the records. Do not edit it here.",
    "# CPU is in millicores and memory in bytes.",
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
    constants = {**figures.constants, "DROPIN_HEADER": _settings({})}
    return {f"KUBEROOM_{name}": value for name, value in constants.items()}


def _settings(values: Values) -> str:
    return form_text("drop-in", values).rstrip("\n")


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
        yield f"    {literal(daemons.platform)})"
        yield from (f"      {name}={literal(v)}" for name, v in _fields(daemons, values).items())
        yield "      ;;"
    yield from ("    *) return 1 ;;", "  esac", "}")


def _powershell(figures: Figures) -> Iterator[str]:
    def literal(value: int | str) -> str:
        return f"{value}L" if isinstance(value, int) else "'" + value.replace("'", "''") + "'"

    yield from (f"${name} = {literal(value)}" for name, value in _constants(figures).items())
    yield from ("", "function Get-KuberoomPlatform([string] $Platform) {")
    for daemons, values in figures.platforms:
        yield f"    if ($Platform -ceq {literal(daemons.platform)}) {{"
        yield "        return @{"
        yield from (f"{'':12}{name} = {literal(v)}" for name, v in _fields(daemons, values).items())
        yield from ("        }", "    }")
    yield "}"
