"""The file that carries a reservation: which form it has, what it declares, and its update."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from kuberoom.errors import InputError
from kuberoom.formats.files import display_name, read_text
from kuberoom.formats.kubelet.config import MAX_CONFIG_BYTES, checked_layer, read_documents
from kuberoom.formats.kubelet.flags import is_flag_file, read_flags, with_flags, without_comments
from kuberoom.formats.kubelet.forms import FORMS, form_text
from kuberoom.formats.writing import write_file
from kuberoom.formats.yaml import Document
from kuberoom.formats.yaml_edit import spliced
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.kube.kubelet.config import RESERVING_MAPS, Layer, Values, gets_default_thresholds
from kuberoom.load.inputs import PathLike

FORM_NAMES = ("flags", *FORMS)

_RESERVING_FLAG = re.compile(
    r"(?:kube-reserved|system-reserved|eviction-hard)(?=[\"']?[:=]|\s*value:)"
)
_FORMS_OF_FLAGS = {"flags", "k3s", "k3d"}
_SEVERAL_DOCUMENTS = {"kubeadm", "talos", "talos-1.14"}


@dataclass(frozen=True)
class FormFile:
    """`carrier` is the document that holds, or will hold, the kubelet's settings."""

    name: str
    form: str
    text: str = ""
    newline: str = "\n"
    documents: tuple[Document, ...] = ()
    carrier: Document | None = None

    def declared(self) -> Layer:
        try:
            if self.form == "flags":
                values = read_flags(self.text)
            else:
                values = FORMS[self.form].read(self.carrier.value) if self.carrier else {}
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        return checked_layer(self.name, values)

    def replaced_maps(self) -> tuple[str, ...]:
        """The maps in which this file, once it sets one key, must state them all."""
        if self.form == "flags":
            return RESERVING_MAPS
        # A file that no kubelet takes for a drop-in may be its --config, and rely on the defaults.
        might_be_main = self.form == "drop-in" and not self.name.endswith(".conf")
        if might_be_main and self.carrier and gets_default_thresholds(self.carrier.value):
            return ("evictionHard",)
        return FORMS[self.form].replaces

    def overriding_flags(self) -> list[str]:
        """Flags that the file passes to the kubelet beside its configuration, and which win."""
        if self.form in _FORMS_OF_FLAGS:
            return []
        return list(dict.fromkeys(_RESERVING_FLAG.findall(without_comments(self.text))))

    def updated(self, values: Values) -> str:
        try:
            return self._updated(values).replace("\n", self.newline)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def write(self, values: Values) -> None:
        def is_as_read(file: Path) -> bool:
            return read_text(file).replace("\r\n", "\n") == self.text

        write_file(self.name, self.updated(values), is_as_read)

    def _updated(self, values: Values) -> str:
        if self.form == "flags":
            return with_flags(self.text, values)
        if self.carrier is None:
            before = self.text.rstrip() + "\n" if self.text.strip() else ""
            return before + ("---\n" if self.documents else "") + form_text(self.form, values)
        new = FORMS[self.form].write(self.carrier.value, values)
        wanted = [new if d is self.carrier else d.value for d in self.documents]
        with contextlib.suppress(InputError, yaml.YAMLError):
            edited = spliced(self.text, {self.carrier.line: (self.carrier.value, new)}, dump_yaml)
            if [document.value for document in read_documents(edited, self.name)] == wanted:
                return edited
        raise InputError(
            "the values cannot be set without changing others, as when a YAML anchor shares them; "
            "write them out in full, or paste what --emit prints"
        )


def open_form_file(path: PathLike, form: str | None, *, must_exist: bool = False) -> FormFile:
    """With no `form`, the file's content decides; a new file is a drop-in."""
    name = display_name(path)
    raw = read_text(path, MAX_CONFIG_BYTES) if must_exist or Path(path).exists() else ""
    text, newline = raw.replace("\r\n", "\n"), "\r\n" if "\r\n" in raw else "\n"
    if is_flag_file(text) and form in {None, "flags"}:
        return FormFile(name, "flags", text, newline)
    documents = tuple(read_documents(text, name))
    maps = [document for document in documents if isinstance(document.value, dict)]
    if form == "talos" and any(FORMS["talos-1.14"].matches(d.value) for d in maps):
        form = "talos-1.14"
    for candidate in [name for name in FORMS if form in {None, name}]:
        found = [document for document in maps if FORMS[candidate].matches(document.value)]
        # k3s's file has no kind, so only its kubelet arguments or the caller's word identify it.
        if candidate == "k3s" and form is None:
            found = [d for d in found if {"kubelet-arg", "kubelet-arg+"} & d.value.keys()]
        if found:
            among_others = candidate == "drop-in" and len(documents) > 1
            chosen = "kubeadm" if among_others else candidate
            return FormFile(name, chosen, text, newline, documents, found[-1])
    has_kinds = all(isinstance(d.value, dict) and "kind" in d.value for d in documents)
    if documents and not (form in _SEVERAL_DOCUMENTS and has_kinds):
        expected = f"in the {form} form" if form else "a kubelet configuration in a known form"
        hint = "check its kind" if form else "k3s's config.yaml is known by its kubelet-arg key"
        raise InputError(f"{name}: its content is not {expected}; {hint}")
    return FormFile(name, form or "drop-in", text, newline, documents)
