"""What an input says about each kind of object, so that "none" and "not known" stay apart."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

KindCoverage = Literal["listed", "refused", "silent"]


class InputCoverage(Struct, frozen=True):
    """Kinds go by the names of their API resources, such as "nodes". The default says nothing.

    `listed` are those that a server answered for, live or in a snapshot, and those of which a dump
    has any object: one that is not there does not exist. `refused` are those that the question
    wanted from a server and did not get in full. `only_in` has the namespaces that were read,
    for a kind that was not read in all.

    `dropped_fields` are the fields that we read and an older snapshot did not keep.
    `pods_left_out` marks a dump of real nodes with no pod on any of them.
    """

    listed: frozenset[str] = frozenset()
    refused: frozenset[str] = frozenset()
    only_in: Mapping[str, tuple[str, ...]] = {}
    dropped_fields: Mapping[str, frozenset[str]] = {}
    pods_left_out: bool = False

    def of(self, resource: str, namespace: str | None = None) -> KindCoverage:
        """In one namespace, or with none in all those that the question is about."""
        if namespace is not None and resource in self.only_in:
            if namespace in self.only_in[resource]:
                return "listed"
        elif resource in self.listed:
            return "listed"
        return "refused" if resource in self.refused else "silent"

    def keeps(self, resource: str, field: str) -> bool:
        """Whether an absent field is truly unset. `field` is a path such as "status.startTime"."""
        return field not in self.dropped_fields.get(resource, ())

    @property
    def pods_known(self) -> bool:
        """Whether the nodes hold just the pods that are seen. Declared nodes do: none."""
        return not self.pods_left_out and "pods" not in self.refused
