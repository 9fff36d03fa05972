"""Reading a kubelet's configuration file, drop-ins, flags and saved `/configz`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.files import PathLike, display_name, read_text
from kuberoom.formats.settings import located_cause
from kuberoom.formats.yaml import Document, read_yaml
from kuberoom.kube.kubelet.allocatable import parse_cpu_set, parse_percentage
from kuberoom.kube.kubelet.config import HEADER, RESERVING_MAPS, KubeletConfig, Layer, Values
from kuberoom.kube.kubelet.flags import flag_values
from kuberoom.quantity import parse_amount

MAX_CONFIG_BYTES = 4 * 2**20
CONFIGZ_KEY = "kubeletconfig"

_QUANTITY_MAPS = (*RESERVING_MAPS, "evictionSoft")
_OTHER_PROGRAMS_KEYS = {"kubelet-arg", "kubelet-arg+", "machine"}


def checked_layer(origin: str, values: Values, *, strict: bool = False) -> Layer:
    """Refuse what cannot be read. An unquoted number can be, but the kubelet will not take it."""
    values, refusals = dict(values), []
    for field in _QUANTITY_MAPS:
        if isinstance(values.get(field), dict) and not strict:
            numbers = {k: str(v) for k, v in values[field].items() if type(v) in {int, float}}
            refusals += [f'{field}.{k} is a number; write it as "{v}"' for k, v in numbers.items()]
            values[field] = values[field] | numbers
    try:
        _check_values(values)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: {located_cause(error)}") from None
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    except RecursionError:
        raise InputError(f"{origin}: it is nested too deeply") from None
    return Layer(origin, values, refusals=tuple(refusals))


def _check_values(values: Values) -> None:
    config = KubeletConfig.of(values)
    place = "reservedSystemCPUs"
    try:
        parse_cpu_set(config.reserved_system_cpus)
        for field, quantities in (config.reserving_maps() | _other_quantities(config)).items():
            for key, text in quantities.items():
                place = f"{field}.{key}"
                if not field.startswith("eviction") or parse_percentage(str(text)) is None:
                    parse_amount(key, text)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _other_quantities(config: KubeletConfig) -> dict[str, dict[str, Any]]:
    pinned = {f"reservedMemory[{i}].limits": r.limits for i, r in enumerate(config.reserved_memory)}
    return {"evictionSoft": config.eviction_soft, **pinned}


def read_documents(text: str, name: str) -> list[Document]:
    """YAML or JSON. JSON goes its own way since it may be indented with tabs."""
    if text.lstrip().startswith("{"):
        try:
            return [Document(msgspec.json.decode(text), text.count("\n", 0, text.index("{")) + 1)]
        except (msgspec.DecodeError, RecursionError):
            pass
    return list(read_yaml(text, name))


def configz_layer(reply: object, origin: str) -> Layer:
    """The final settings of a running kubelet. An absent map is empty, and not the default."""
    values = reply.get(CONFIGZ_KEY) if isinstance(reply, dict) else None
    if not isinstance(values, dict):
        raise InputError(f"{origin}: not a kubelet's /configz: it has no {CONFIGZ_KEY} object")
    # The defaults were merged, or not, when the kubelet started.
    final = {"evictionHard": {}, **values, "mergeDefaultEvictionSettings": False}
    layer = checked_layer(origin, final, strict=True)
    return msgspec.structs.replace(layer, basis="measured")


def read_kubelet_file(path: PathLike) -> Layer:
    """A KubeletConfiguration, alone or among kubeadm's documents, or a saved `/configz`."""
    name = display_name(path)
    documents = [d.value for d in read_documents(read_text(path, MAX_CONFIG_BYTES), name)]
    maps = [document for document in documents if isinstance(document, dict)]
    if len(maps) == 1 and CONFIGZ_KEY in maps[0]:
        return configz_layer(maps[0], name)
    found = [m for m in maps if m.get("kind", HEADER["kind"]) == HEADER["kind"]]
    if any(_OTHER_PROGRAMS_KEYS & m.keys() for m in found):
        raise InputError(
            f"{name}: it configures k3s or Talos, and the kubelet does not read it; "
            "give its settings as --kubelet-arg or --drop-in, with platform= in --node"
        )
    if len(found) != 1:
        raise InputError(f"{name}: expected one KubeletConfiguration, and found {len(found)}")
    layer = checked_layer(name, found[0])
    wrong = [
        f"it needs `{key}: {text}`" for key, text in HEADER.items() if found[0].get(key) != text
    ]
    return msgspec.structs.replace(layer, refusals=(*wrong, *layer.refusals))


def drop_in_files(paths: Sequence[PathLike]) -> tuple[list[Path], list[Path]]:
    """The files in the order in which a kubelet applies them, and those that it would skip.

    A folder is walked. `*.conf` files of one folder go by name, whatever order they came in.
    """
    given = [Path(path) for path in paths]
    if len({p.parent for p in given}) == 1 and all(p.suffix == ".conf" for p in given):
        given.sort(key=lambda path: path.name)
    applied: list[Path] = []
    skipped: list[Path] = []
    for path in given:
        if not path.is_dir():
            applied.append(path)
            continue
        for file in _walk(path):
            (applied if file.name.endswith(".conf") else skipped).append(file)
    return applied, skipped


def _walk(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir(), key=lambda path: path.name):
        if entry.is_dir() and not entry.is_symlink():
            yield from _walk(entry)
        else:
            yield entry


def flags_layer(arguments: Sequence[str]) -> Layer | None:
    return checked_layer("--kubelet-arg", flag_values(arguments)) if arguments else None
