"""Which team answers for a workload."""

import re
from collections.abc import Iterator

from kuberoom.model.constraints import Labels
from kuberoom.model.name_patterns import value_for
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload
from kuberoom.review.settings import ReviewSettings

_USUAL_KEY = re.compile(r"([^/]+/)?(owners?|team|squad)")


def owner_of(workload: Workload, policies: Policies, settings: ReviewSettings) -> str | None:
    """The settings decide, then the workload's own metadata, its pods', and its namespace's."""
    if stated := value_for(settings.owners, workload.key):
        return stated
    places = (
        workload.labels,
        workload.annotations,
        workload.pod_labels,
        workload.pod_annotations,
        policies.namespace_labels.get(workload.key.namespace, {}),
        policies.namespace_annotations.get(workload.key.namespace, {}),
    )
    return next((name for place in places for name in _names(place, settings)), None)


def _names(place: Labels, settings: ReviewSettings) -> Iterator[str]:
    keys = settings.owner_keys or sorted(filter(_USUAL_KEY.fullmatch, place))
    return filter(None, (place.get(key, "").strip() for key in keys))
