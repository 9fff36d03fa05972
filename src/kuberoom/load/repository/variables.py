"""Putting variables into manifests, where some of them may be out of sight."""

import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from kuberoom.findings.repositories import Missing
from kuberoom.formats.substitution import substitute
from kuberoom.load.repository.work import Work

STAND_IN = "unset"

_DISABLED = re.compile(r"""kustomize\.toolkit\.fluxcd\.io/substitute["']?: *["']?disabled""")
_WITHOUT_PODS = re.compile(
    r"(?m)^kind: (?:Secret|ExternalSecret|Service|ServiceAccount|Ingress\w*|\w*Route|Gateway"
    r"|Certificate|\w*Issuer|\w*Role|\w*RoleBinding|\w*NetworkPolicy|\w*Monitor|PrometheusRule)$"
)
_SIZES = re.compile(r"(?i)replica|cpu|memory|(?<![a-z])(count|max|min)|size|enable|limit|preset")
_TEXTS = re.compile(
    r"(?i)domain|host|url|uri|pass|secret|token|key|mail|user|cidr|addr|timezone|account"
    r"|(?<![a-z])(?:ip|tz|id)(?![a-z])"
)


class Variables(NamedTuple):
    """`hidden` are those in an encrypted Secret. With any source `absent`, all others may be."""

    values: Mapping[str, str]
    hidden: Mapping[str, str] = {}
    absent: str = ""


def is_mere_text(words: str) -> bool:
    """Whether a setting is a password, an address or the like, which changes no pod's size."""
    return bool(_TEXTS.search(words)) and not _SIZES.search(words)


def with_variables(work: Work, manifests: bytes, variables: Variables) -> bytes:
    """As Flux does, an unset variable is empty. An object that needs an unseen one is left out."""
    kept = []
    for document in re.split(r"(?m)^---$", manifests.decode(errors="replace")):
        unset: list[str] = []
        if "$" in document and not _DISABLED.search(document):
            matters = not _WITHOUT_PODS.search(document)
            document = "\n".join(
                substitute(line, partial(_value, work, variables, unset, line if matters else ""))
                for line in _unfolded(document).split("\n")
            )
        kept += [] if unset else [document]
    return "---".join(kept).encode()


def with_given(text: bytes, given: Mapping[str, str]) -> bytes:
    """Outside Flux, only the --var variables and defaults are put in."""
    if not given:
        return text

    def value(name: str, has_default: bool) -> str | None:
        return given.get(name, "" if has_default else None)

    return substitute(text.decode(errors="replace"), value).encode()


def _unfolded(document: str) -> str:
    """Kustomize breaks long lines at spaces, also those in a default."""
    return re.sub(r"\$\{\w+:?[-=][^{}]*\}", lambda match: re.sub(r"\n +", " ", match[0]), document)


def _value(
    work: Work, variables: Variables, unset: list[str], line: str, name: str, has_default: bool
) -> str:
    if name in variables.values:
        return variables.values[name]
    if not (origin := variables.hidden.get(name, variables.absent)):
        return ""
    if line and not is_mere_text(line):
        work.missing.append(Missing("variable", name, origin))
        unset += [] if has_default else [name]
    return "" if has_default else STAND_IN
