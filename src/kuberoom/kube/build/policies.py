"""Reading LimitRanges, quotas, disruption budgets, classes, volumes and namespaces."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog, located
from kuberoom.kube.build.counted import counted_objects
from kuberoom.kube.build.storage import read_storage
from kuberoom.kube.build.vertical import read_vertical_autoscalers
from kuberoom.kube.rules.admission import exact
from kuberoom.kube.rules.constraints import read_selector, read_tolerations
from kuberoom.kube.rules.quota import term_resource
from kuberoom.kube.rules.selectors import equal_to
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema import policies as policy_schema
from kuberoom.model.constraints import Labels, Requirement
from kuberoom.model.policies import (
    DisruptionBudget,
    LimitRule,
    Policies,
    PriorityClass,
    Quota,
    RuntimeClass,
)
from kuberoom.model.resources import Resources
from kuberoom.quantity import parse_amount


def read_policies(catalog: Catalog, base: Policies | None = None) -> Policies:
    """The catalog's policies, laid over those of the cluster that it would be applied to."""
    budgets = _disruption_budgets(catalog, base)
    storage, applied = read_storage(catalog, base.storage if base else None), base is not None
    counted = counted_objects(catalog, storage, applied=applied)
    base = base or Policies()
    quotas = {(quota.namespace, quota.name): quota for quota in base.quotas}
    for quota in _quotas(catalog):
        place = quota.namespace, quota.name
        quotas[place] = _as_applied(quota, quotas.get(place)) if applied else quota
    namespaces = {key.name: item.metadata for _, key, item in catalog.of(schema.Namespace)}
    priorities = {
        key.name: PriorityClass(item.value, item.preemption_policy != "Never", item.global_default)
        for _, key, item in catalog.of(schema.PriorityClass)
    }
    return Policies(
        limit_rules=_limit_rules(catalog, base),
        quotas=tuple(quotas[key] for key in sorted(quotas)),
        runtime_classes={**base.runtime_classes, **dict(_runtime_classes(catalog))},
        priority_classes={**base.priority_classes, **priorities},
        storage=storage,
        objects=base.objects if applied else counted,
        applied=counted if applied else {},
        service_accounts=base.service_accounts.union(
            (key.namespace, key.name) for _, key, _ in catalog.of(schema.ServiceAccount)
        ),
        namespace_labels=_merged(
            base.namespace_labels, {name: own.labels for name, own in namespaces.items()}
        ),
        namespace_annotations=_merged(
            base.namespace_annotations, {name: own.annotations for name, own in namespaces.items()}
        ),
        disruption_budgets=budgets,
        vertical_autoscalers=read_vertical_autoscalers(catalog, base.vertical_autoscalers),
        device_class_resources=base.device_class_resources.union(
            item.spec.extended_resource_name for _, _, item in catalog.of(schema.DeviceClass)
        ),
    )


def _merged(base: Mapping[str, Labels], applied: Mapping[str, Labels]) -> dict[str, Labels]:
    """Applying a Namespace leaves the keys that it does not mention."""
    return {**base, **{name: {**base.get(name, {}), **own} for name, own in applied.items()}}


def _disruption_budgets(catalog: Catalog, base: Policies | None) -> tuple[DisruptionBudget, ...]:
    budgets = {(b.namespace, b.name): b for b in (base.disruption_budgets if base else ())}
    for origin, key, item in catalog.of(schema.PodDisruptionBudget):
        spec, place = item.spec, (key.namespace, key.name)
        with located(origin, key, "spec.selector."):
            selector = read_selector(spec.selector)
        if item.api_version == "policy/v1beta1":
            selector = selector or None  # There an empty selector matched no pod.
        always = spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
        budget = DisruptionBudget(
            *place, selector, spec.min_available, spec.max_unavailable, always
        )
        if base is None:
            budgets[place] = replace(budget, allowed=item.status.disruptions_allowed)
        elif place not in budgets or replace(budgets[place], allowed=None) != budget:
            # Applying ignores a manifest's status, and the cluster's holds only for the same spec.
            budgets[place] = budget
    return tuple(budgets[place] for place in sorted(budgets))


def _limit_rules(catalog: Catalog, base: Policies) -> dict[str, tuple[LimitRule, ...]]:
    rules = dict(base.limit_rules)
    for origin, key, item in catalog.of(schema.LimitRange):
        with located(origin, key, "spec.limits."):
            own = [_limit_rule(key.name, entry) for entry in item.spec.limits]
        others = [rule for rule in rules.get(key.namespace, ()) if rule.range_name != key.name]
        rules[key.namespace] = tuple(sorted(others + own, key=lambda rule: rule.range_name))
    return rules


def _limit_rule(name: str, entry: policy_schema.LimitRangeItem) -> LimitRule:
    minimum, maximum = exact(entry.min, "min"), exact(entry.max, "max")
    limits = Resources({**maximum, **exact(entry.default, "default")})
    requests = Resources({**minimum, **limits, **exact(entry.default_request, "defaultRequest")})
    ratio = exact(entry.max_limit_request_ratio, "maxLimitRequestRatio")
    return LimitRule(name, entry.type, requests, limits, minimum, maximum, ratio)


def _as_applied(quota: Quota, before: Quota | None) -> Quota:
    """A manifest's status is ignored. In a snapshot it counts the very pods that SOURCE brings."""
    return replace(quota, used=before.used if before and before.scopes == quota.scopes else None)


def _quotas(catalog: Catalog) -> Iterator[Quota]:
    for origin, key, item in catalog.of(schema.ResourceQuota):
        with located(origin, key):
            hard = _terms(item.spec.hard, "spec.hard")
            used = _terms(item.status.used, "status.used") if item.status.used else None
        selected = item.spec.scope_selector.match_expressions
        scopes = (
            *(Requirement(scope, "Exists") for scope in item.spec.scopes),
            *(Requirement(e.scope_name, e.operator, e.values) for e in selected),
        )
        yield Quota(key.namespace, key.name, hard, used, scopes)


def _terms(quantities: pod_schema.Quantities, field: str) -> Resources:
    """Of two spellings of one entry, the lower binds."""
    terms: dict[str, int] = {}
    for name, value in quantities.items():
        bare = name in {"cpu", "memory", "ephemeral-storage"} or name.startswith("hugepages-")
        term = f"requests.{name}" if bare else name
        try:
            amount = parse_amount(term_resource(term), value)
        except InputError as error:
            raise InputError(f"{field}.{name}: {error}") from None
        terms[term] = min(amount, terms.get(term, amount))
    return Resources(terms)


def _runtime_classes(catalog: Catalog) -> Iterator[tuple[str, RuntimeClass]]:
    for origin, key, item in catalog.of(schema.RuntimeClass):
        with located(origin, key):
            overhead = exact(item.overhead.pod_fixed, "overhead.podFixed")
        selector, tolerations = item.scheduling.node_selector, item.scheduling.tolerations
        yield key.name, RuntimeClass(overhead, equal_to(selector), read_tolerations(tolerations))
