"""The size of the machine that Docker or Podman runs containers on."""

import json
from typing import Any

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError
from kuberoom.model.resources import Resources

ENGINES = ("docker", "podman")
TIMEOUT_SECONDS = 30


def read_vm() -> Resources:
    """The VM's CPU and memory from the first engine that answers."""
    failures = []
    for engine in filter(find_program, ENGINES):
        try:
            reply = run_program([engine, "info", "--format", "{{json .}}"], engine, TIMEOUT_SECONDS)
            return _parse_info(reply, engine)
        except InputError as error:
            failures.append(error.without_place().rstrip("."))
    cause = "; ".join(failures) or "neither docker nor podman is on PATH"
    raise InputError(
        f"cannot read the size of the VM: {cause}. "
        "Start the engine, or give the size, as in --vm cpu=8,memory=16Gi"
    )


def _parse_info(reply: bytes, engine: str) -> Resources:
    """Either format is taken from either program, since `docker` may be Podman's stand-in."""
    try:
        info = json.loads(reply)
    except (ValueError, RecursionError):
        info = None
    if not isinstance(info, dict):
        raise InputError(f"`{engine} info` did not print a JSON object")
    # With its daemon down, Docker can exit 0 and print zeros beside this list.
    if errors := info.get("ServerErrors"):
        raise InputError(f"`{engine} info` failed: {_first(errors)}")
    if info.get("OSType") == "windows":
        raise InputError(f"{engine} is set to Windows containers; switch it to Linux containers")
    host = info.get("host")
    if isinstance(host, dict):
        cpus, memory = host.get("cpus"), host.get("memTotal")
    else:
        cpus, memory = info.get("NCPU"), info.get("MemTotal")
    if not (type(cpus) is int and type(memory) is int and cpus > 0 and memory > 0):
        raise InputError(f"`{engine} info` reports {cpus!r} CPUs and {memory!r} bytes of memory")
    return Resources(cpu=cpus * 1000, memory=memory)


def _first(errors: Any) -> object:
    return errors[0] if isinstance(errors, list) else errors
