"""Why the API server would refuse a pod's resources: its own validation, and LimitRanges."""

from collections.abc import Iterator, Sequence, Set

from kuberoom.kube.rules.pod_resources import LIMITS, REQUESTS, aggregate
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.pod import Container, Sizing, whole_amounts
from kuberoom.model.policies import LimitRule
from kuberoom.model.resources import Resources, is_extended
from kuberoom.quantity import InvalidQuantity, divide_up, format_amount, parse_amount, parse_nanos

_HUGEPAGES = "hugepages-"


def refusals(sizing: Sizing, rules: Sequence[LimitRule]) -> Iterator[str]:
    for container in sizing.containers:
        who, requests, limits = (
            f"container {container.name}",
            REQUESTS(container),
            LIMITS(container),
        )
        yield from _invalid(who, requests, limits)
        for rule in rules:
            if rule.type == "Container":
                yield from _out_of_range(who, requests, limits, rule)
    if sizing.exact_pod_requests or sizing.exact_pod_limits:
        yield from _invalid_pod_level(sizing)
    for rule in rules:
        if rule.type == "Pod":
            requests = Resources(
                {**aggregate(sizing.containers, REQUESTS), **sizing.exact_pod_requests}
            )
            limits = Resources({**aggregate(sizing.containers, LIMITS), **sizing.exact_pod_limits})
            yield from _out_of_range("the pod", requests, limits, rule)


def template_refusals(spec: pod_schema.PodSpec) -> Iterator[str]:
    """A controller's template is validated as written, before any default is filled in."""
    containers = (*spec.init_containers, *spec.containers)
    parts = {f"container {c.name}": c.resources for c in containers} | {"the pod": spec.resources}
    for who, stated in parts.items():
        if stated:
            yield from _lone_hugepages(who, {*stated.requests, *stated.limits})


def bare_pod_refusals(spec: pod_schema.PodSpec, sizing: Sizing) -> Iterator[str]:
    """A Pod's own request is filled in before its containers' are rounded up, so can fall short."""
    if not (spec.resources and sizing.exact_pod_limits):
        return
    written = {c.name: c.resources for c in (*spec.init_containers, *spec.containers)}

    def in_nanos(container: Container) -> Resources:
        stated = written[container.name] or pod_schema.Requirements()
        values = {**stated.limits, **stated.requests}
        return Resources({name: parse_nanos(value) for name, value in values.items()})

    for name, nanos in aggregate(sizing.containers, in_nanos).only("cpu", "memory").items():
        rounded = sizing.exact_pod_requests.amount(name)
        if name not in spec.resources.requests and divide_up(nanos, 10**6) < rounded:
            yield f"its containers' {name} requests are finer than 1m, and round up past the pod's"


def _lone_hugepages(who: str, names: Set[str]) -> Iterator[str]:
    if names.isdisjoint({"cpu", "memory"}) and any(name.startswith(_HUGEPAGES) for name in names):
        yield f"{who} asks for hugepages, so it must state CPU or memory too"


def _is_whole_pages(name: str, thousandths: int) -> bool:
    try:
        page = parse_amount("memory", name.removeprefix(_HUGEPAGES))
    except InvalidQuantity:
        return False
    return page > 0 and divide_up(thousandths, 1000) % page == 0


def _shown(exact: Resources, name: str) -> str:
    return format_amount(name, whole_amounts(exact).amount(name))


def _invalid(who: str, requests: Resources, limits: Resources) -> Iterator[str]:
    yield from _lone_hugepages(who, {*requests, *limits})
    for name, request in requests.items():
        extended = is_extended(name)
        if name in limits and request > limits[name]:
            asked, limit = _shown(requests, name), _shown(limits, name)
            yield f"{who} requests {asked} of {name}, above its limit of {limit}"
        elif (extended or name.startswith(_HUGEPAGES)) and request != limits.get(name):
            yield f"{who} needs a limit for {name} that equals its request"
        elif extended and request % 1000:
            yield f"{who} requests a fraction of {name}"
        elif name.startswith(_HUGEPAGES) and not _is_whole_pages(name, request):
            yield f"{who} requests {_shown(requests, name)} of {name}, which is not whole pages"


def _invalid_pod_level(sizing: Sizing) -> Iterator[str]:
    requests, limits = sizing.exact_pod_requests, sizing.exact_pod_limits
    yield from _invalid("the pod", requests, limits)
    needed = aggregate(sizing.containers, REQUESTS)
    for name, request in requests.items():
        if name not in {"cpu", "memory"} and not name.startswith(_HUGEPAGES):
            yield f"{name} cannot be stated for the whole pod, only for a container"
        elif request < needed.amount(name):
            yield (
                f"the pod-level {name} request of {_shown(requests, name)} is below the "
                f"{_shown(needed, name)} of its containers"
            )
    for container in sizing.containers:
        for name, limit in limits.items():
            if container.role == "app" and container.exact_limits.amount(name) > limit:
                yield f"container {container.name} has a {name} limit above the pod's"


def _out_of_range(
    who: str, requests: Resources, limits: Resources, rule: LimitRule
) -> Iterator[str]:
    source = f"LimitRange {rule.range_name}"
    for name, least in rule.minimum.items():
        if name not in requests or min(requests[name], limits.get(name, least)) < least:
            yield f"{who} is below the {name} minimum of {_shown(rule.minimum, name)} in {source}"
    for name, most in rule.maximum.items():
        if name not in limits:
            yield f"{who} has no {name} limit, which {source} requires"
        elif max(limits[name], requests.amount(name)) > most:
            yield f"{who} is above the {name} maximum of {_shown(rule.maximum, name)} in {source}"
    for name, ratio in rule.max_ratio.items():
        request, limit = requests.amount(name), limits.amount(name)
        if not (request and limit) or limit * 1000 > ratio * request:
            yield f"{who} needs a {name} limit within {ratio / 1000:g} times its request ({source})"
