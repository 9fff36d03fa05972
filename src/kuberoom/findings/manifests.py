"""What a server may refuse in a manifest. `place` is the file and the object."""

from kuberoom.findings.fact import Fact, Words


class RemovedApi(Fact, frozen=True):
    code = "removed-api"

    place: str
    api_version: str
    release: tuple[int, int]
    successor: str

    def words(self) -> Words:
        major, minor = self.release
        return Words(
            self.place,
            f"Kubernetes {major}.{minor} and later refuse it, since they no longer serve it as "
            f"{self.api_version}.",
            f"Move it to {self.successor or 'a version that is served'}, or name an older cluster.",
        )


class UnknownField(Fact, frozen=True):
    """`hint` is empty, or starts with a semicolon and says what was probably meant."""

    place: str
    path: str
    name: str
    hint: str

    def what(self) -> str:
        where = f" in {self.path}" if self.path else ""
        return f"`{self.name}`{where}{self.hint}" + ("" if self.hint.endswith("?") else ".")


class StrayField(UnknownField, frozen=True):
    code = "invalid-field"

    def words(self) -> Words:
        return Words(
            self.place,
            f"Kubernetes has no field {self.what()}",
            "Correct or remove it. kubectl refuses the object, though some tools only warn.",
        )


class NewerField(UnknownField, frozen=True):
    code = "unknown-field"

    def words(self) -> Words:
        return Words(
            self.place,
            f"kuberoom does not know, and so ignores, the field {self.what()}",
            "If it is newer than this kuberoom, upgrade kuberoom. Otherwise correct or remove it.",
        )
