"""Which credential plugins the user's kuberc lets run."""

import os
import shutil
from pathlib import Path
from typing import Literal

from kuberoom.errors import InputError
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import read_text
from kuberoom.formats.yaml import read_yaml
from kuberoom.kube.schema.pod import Part


class _Allowed(Part, frozen=True):
    """`name` is kubectl 1.35's word for `command`."""

    command: str = ""
    name: str = ""


class _Preference(Part, frozen=True):
    credential_plugin_policy: Literal["", "AllowAll", "DenyAll", "Allowlist"] = ""
    credential_plugin_allowlist: tuple[_Allowed, ...] | None = None


def why_forbidden(command: str) -> str | None:
    """As in client-go, a name and a path match if PATH leads from the one to the other."""
    if (file := _kuberc_file()) is None:
        return None
    preference = _read(file)
    if preference.credential_plugin_policy == "DenyAll":
        return f"{file} sets credentialPluginPolicy to DenyAll"
    if preference.credential_plugin_allowlist is None:
        return None
    allowed = {entry.command or entry.name for entry in preference.credential_plugin_allowlist}
    found = shutil.which(command)
    if command in allowed or (found and found in map(shutil.which, allowed)):
        return None
    return f"it is not in the credentialPluginAllowlist of {file}"


def _kuberc_file() -> Path | None:
    named, default = os.environ.get("KUBERC"), Path("~/.kube/kuberc").expanduser()
    if named == "off" or os.environ.get("KUBECTL_KUBERC", "").lower() == "false":
        return None
    return Path(named) if named else default if default.exists() else None


def _read(file: Path) -> _Preference:
    """A policy that cannot be understood lets nothing run."""
    documents = [value for value, _ in read_yaml(read_text(file), str(file))]
    try:
        # A file may hold a document for each API version, and only the later ones have a policy.
        stated = (convert(document, _Preference) for document in documents if document)
        preference = next((each for each in stated if each != _Preference()), _Preference())
    except InputError as error:
        raise InputError(f"{file}: not a valid kuberc: {error}") from None
    entries = preference.credential_plugin_allowlist
    if preference.credential_plugin_policy != "Allowlist":
        if entries is not None:
            raise InputError(f"{file}: an allowlist needs credentialPluginPolicy: Allowlist")
    elif not entries or not all(entry.command or entry.name for entry in entries):
        raise InputError(f"{file}: credentialPluginAllowlist needs entries, each with a command")
    return preference
