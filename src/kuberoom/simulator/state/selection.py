"""The classes that a rule counts. An index has one object for each set, which many rules share."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from kuberoom.simulator.state.pod_classes import PodClass

# Beyond these, a running count of a selection's pods is quicker than adding them up.
MANY_CLASSES, _MANY_REPLICAS = 32, 200


class Selection:
    """None of its pods has a priority below `lowest_priority`."""

    __slots__ = ("_classes", "is_large", "lowest_priority")

    def __init__(self, pod_classes: Iterable[PodClass] = ()) -> None:
        self._classes = dict.fromkeys(pod_classes)
        replicas = max((c.workload.replicas for c in self._classes), default=0)
        self.is_large: bool = len(self._classes) > MANY_CLASSES or replicas > _MANY_REPLICAS
        self.lowest_priority: int = min((c.shape.priority for c in self._classes), default=2**31)

    def __contains__(self, pod_class: object) -> bool:
        return pod_class in self._classes

    def __iter__(self) -> Iterator[PodClass]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)

    def among(self, others: Collection[PodClass]) -> list[PodClass]:
        """Those that are in both, in no fixed order."""
        fewer, more = sorted((self, others), key=len)
        return [pod_class for pod_class in fewer if pod_class in more]


class AllBut(Selection):
    """A large selection without a `part` of it, as when each tenant avoids all the others."""

    __slots__ = ("part", "whole")

    def __init__(self, whole: Selection, part: Selection) -> None:
        self.whole, self.part = whole, part
        self.is_large, self.lowest_priority = True, whole.lowest_priority

    def __contains__(self, pod_class: object) -> bool:
        return pod_class in self.whole and pod_class not in self.part

    def __iter__(self) -> Iterator[PodClass]:
        return (pod_class for pod_class in self.whole if pod_class not in self.part)

    def __len__(self) -> int:
        return len(self.whole) - len(self.part)
