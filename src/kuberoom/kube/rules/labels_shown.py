"""Labels as `-L` and `--by` take them."""

from collections.abc import Mapping, Sequence

from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload


def label_keys(given: str | Sequence[str]) -> list[str]:
    """As kubectl takes them: repeated, or joined by commas."""
    texts = [given] if isinstance(given, str) else given
    return [key for text in texts for key in map(str.strip, text.split(",")) if key]


def workload_labels(workload: Workload, policies: Policies) -> Mapping[str, str]:
    """Its own, else its pods', else its namespace's."""
    inherited = policies.namespace_labels.get(workload.key.namespace, {})
    return {**inherited, **workload.pod_labels, **workload.labels}


def shown_labels(
    workload: Workload | None, policies: Policies, keys: Sequence[str]
) -> dict[str, str | None]:
    labels = workload_labels(workload, policies) if workload and keys else {}
    return {key: labels.get(key) for key in keys}
