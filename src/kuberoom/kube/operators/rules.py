"""Applying one rule to one resource."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog, located
from kuberoom.kube.build.hooks import as_resident
from kuberoom.kube.build.templates import controller_workload, job_workload
from kuberoom.kube.operators.blueprint import (
    Plain,
    Unknowable,
    controller_spec,
    operator_labels,
    read_count,
)
from kuberoom.kube.operators.computed import BY_GROUP
from kuberoom.kube.operators.expressions import Scope, evaluate, holds, is_stated
from kuberoom.kube.operators.settings import KindRule, Related, Variant
from kuberoom.kube.rules.selectors import equal_to, matches
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.constraints import Selector
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Autoscaler, Hook, Origin, Strategy, Workload, WorkloadKey

_BLUE_GREEN = Strategy("RollingUpdate", "100%", 0, all_at_once=True)
_TRANSIENT = Hook(("post-install", "post-upgrade"))


class Convert(Protocol):
    def __call__(self, value: Any, wanted: type[schema.Decoded]) -> schema.Decoded: ...


class Resource(NamedTuple):
    origin: Origin
    key: WorkloadKey
    metadata: pod_schema.Metadata
    body: Plain


class Made(NamedTuple):
    """`marks` are the labels that its operator gives the pods. It scales `stops` to zero."""

    workload: Workload
    marks: Selector
    stops: WorkloadKey | None


class Interpreter:
    """Turns resources into workloads, admitted under the policies like any other."""

    def __init__(self, catalog: Catalog, policies: Policies, convert: Convert) -> None:
        self._catalog, self._policies, self._convert = catalog, policies, convert

    def apply(self, rule: KindRule, resource: Resource, source: str) -> Iterator[Made]:
        """`source` says whose rule it is. Raises Unknowable where the pods cannot be counted."""
        related = rule.related and self._related(rule.related, resource)
        scope: dict[str, Any] = {"": resource.body, "related": related.body if related else None}
        scope["computed"] = cache(lambda: self._computed(resource.body))
        with located(resource.origin, resource.key):
            items = evaluate(rule.each, scope) if rule.each else [None]
        if not isinstance(items, list):
            raise Unknowable(f"it has no list at {rule.each.replace('$computed', '.spec')}")
        for index, item in enumerate(items):
            scope = scope | {"item": item}
            if not holds(rule.when, scope):
                continue
            if rule.unknown:
                raise Unknowable(rule.unknown)
            part = evaluate(rule.part, scope)
            if rule.each:
                part = (part or index + 1) if len(items) > 1 or rule.transient else ""
            key = resource.key._replace(name=resource.key.name + (f"-{part}" if part else ""))
            variants = [variant for variant in rule.variant if holds(variant.when, scope)]
            workload = self._workload(rule, variants, resource._replace(key=key), scope)
            stops = any(variant.stops_related for variant in variants)
            yield Made(
                replace(workload, derived=source, selector=equal_to(workload.pod_labels) or None),
                equal_to(operator_labels(rule, variants, scope)),
                related.key if related and stops else None,
            )

    def _computed(self, body: Plain) -> Plain | None:
        compute = BY_GROUP.get(schema.api_group(str(body.get("apiVersion"))))
        return compute(body, self._catalog) if compute else None

    def _workload(
        self, rule: KindRule, variants: list[Variant], resource: Resource, scope: Scope
    ) -> Workload:
        origin, key, metadata, _ = resource
        with located(origin, key):
            # The Prometheus Operator takes `shards: 0` for one shard.
            times = max(read_count(rule.times, scope), 1)
            replicas = read_count(rule.replicas, scope) * times
            autoscaler = _autoscaler(rule, key, scope, replicas, times)
            replicas = autoscaler.minimum if autoscaler else replicas
            spec = controller_spec(rule, variants, scope, replicas)
        # The usual path is in the controller that we made up, not in the user's resource, so the
        # pod's spec is checked apart from it.
        field = "its pods' "
        with located(origin, key, field):
            self._convert(spec["template"]["spec"], pod_schema.PodSpec)
        with located(origin, key):
            typed = replace(
                self._convert({"spec": spec}, schema.KINDS[rule.like]), metadata=metadata
            )
        if isinstance(typed, schema.Controller):
            workload = controller_workload(origin, key, typed, self._policies, field)
        else:
            assert isinstance(typed, schema.Job)
            workload = job_workload(origin, key, typed, self._policies, field)
        blue_green = rule.blue_green or any(variant.blue_green for variant in variants)
        workload = replace(
            workload,
            replicas=replicas,
            replicas_stated=is_stated(rule.replicas, scope),
            autoscaler=autoscaler,
            hook=_TRANSIENT if rule.transient else workload.hook,
            strategy=_BLUE_GREEN if blue_green else workload.strategy,
        )
        return workload if rule.transient else as_resident(workload)

    def _related(self, wanted: Related, resource: Resource) -> Resource | None:
        scope = {"": resource.body}
        kind, name = evaluate(wanted.kind, scope), evaluate(wanted.name, scope)
        labels = equal_to(evaluate(wanted.labels, scope))
        if not (name or labels):
            return None

        def fits(key: WorkloadKey, metadata: pod_schema.Metadata) -> bool:
            there = (key.kind, key.namespace) == (kind, resource.key.namespace)
            return there and name in ("", key.name) and matches(labels, metadata.labels)

        for (_, key), (origin, other) in self._catalog.others.items():
            if fits(key, other.metadata):
                return Resource(origin, key, other.metadata, other.body)
        for origin, key, item in self._catalog.of(schema.ApiObject):
            if fits(key, item.metadata):
                body = msgspec.json.decode(msgspec.json.encode(item))
                return Resource(origin, key, item.metadata, body)
        return None


def _autoscaler(
    rule: KindRule, key: WorkloadKey, scope: Scope, replicas: int, times: int
) -> Autoscaler | None:
    """A maximum that is unset or zero is no ceiling, as in Knative. `false` is no autoscaler."""
    if rule.max_replicas is None or evaluate(rule.max_replicas, scope) is False:
        return None
    if rule.like in {"DaemonSet", "Job"}:
        raise InputError(f"its rule has max_replicas, but a {rule.like} does not scale")
    stated = evaluate(rule.max_replicas, scope) is not None
    maximum = read_count(rule.max_replicas, scope) * times if stated else 0
    return Autoscaler(key, key, min(replicas, maximum or replicas), maximum or None)
