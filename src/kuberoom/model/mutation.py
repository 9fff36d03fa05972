"""What admission adds to a pod, as seen by comparing it with its template."""

from typing import Literal

from msgspec import Struct

from kuberoom.model.constraints import PodTerm, Selector, Spread, Toleration
from kuberoom.model.pod import Container
from kuberoom.model.resources import Resources


class ValueChange(Struct, frozen=True):
    """A container's request or limit, in thousandths. `before` is None where none was stated."""

    container: str
    side: Literal["request", "limit"]
    resource: str
    before: int | None
    after: int


class Priority(Struct, frozen=True):
    name: str
    value: int
    preempts: bool


class Mutation(Struct, frozen=True):
    """Every field lists additions, so that mutations can be joined and intersected by field."""

    containers: tuple[Container, ...] = ()
    values: tuple[ValueChange, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    node_selector: Selector = ()
    spread: tuple[Spread, ...] = ()
    anti_affinity: tuple[PodTerm, ...] = ()
    priority: tuple[Priority, ...] = ()
    overhead: tuple[Resources, ...] = ()
    not_modelled: tuple[str, ...] = ()


UNCHANGED = Mutation()
