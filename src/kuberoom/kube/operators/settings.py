"""The `[footprint]` settings: rules for pods that the manifests do not spell out."""

from typing import Any, Literal, get_args

from msgspec.structs import asdict

from kuberoom.errors import InputError
from kuberoom.kube.operators.expressions import check_syntax, is_expression
from kuberoom.kube.rules.selectors import parse_selector
from kuberoom.model.pod import Role
from kuberoom.model.resources import is_resource_name, parse_resources
from kuberoom.model.settings import Section
from kuberoom.model.workload import Origin

ORIGIN = Origin("kuberoom.toml")

Conditions = str | list[str]
Count = int | str
Injector = Literal["istio", "linkerd", "vault", "dapr"]
Table = str | dict[str, Any]
"""An expression that gives a mapping, or a mapping whose values may be expressions."""


class _Rule(Section, frozen=True, kw_only=True):
    """Checks its expressions when the settings are read, not when a resource first meets them."""

    def __post_init__(self) -> None:
        fields = asdict(self)
        check_syntax(fields)
        for name in ("replicas", "max_replicas", "times", "resources", "template", "pod", "each"):
            value = fields.get(name)
            if isinstance(value, int) and value < 0:
                raise InputError(f"{name}: {value} is negative")
            if value and isinstance(value, str) and not is_expression(value):
                raise InputError(f"{name}: {value!r} is not a path, which starts with a dot")
        when = fields.get("when", [])
        for condition in [when] if isinstance(when, str) else when:
            if not is_expression(condition):
                raise InputError(f"when: {condition!r} is not a condition; try .spec.enabled")
        for name in ("requests", "limits"):
            stated = fields.get(name, {})
            parse_resources({n: 0 if is_expression(v) else v for n, v in stated.items()}, name)


class _Sized(_Rule, frozen=True, kw_only=True):
    """`resources` is laid over `requests` and `limits`, one resource at a time."""

    requests: dict[str, str | int | float] = {}
    limits: dict[str, str | int | float] = {}
    resources: Table = {}


class ContainerRule(_Sized, frozen=True, kw_only=True):
    """A container that the operator adds. `fallback` applies only if it has no resources at all.

    `overrides` lie over even those that the template states.
    """

    name: str
    role: Role = "app"
    when: Conditions = []
    fallback: Table = {}
    overrides: Table = {}


class Related(_Rule, frozen=True, kw_only=True):
    """Finds `$related` in the same namespace, by name or by labels."""

    kind: str
    name: str = ""
    labels: dict[str, str] = {}


class Variant(_Rule, frozen=True, kw_only=True):
    """What differs when conditions hold."""

    when: Conditions
    labels: dict[str, str] = {}
    pod: Table = {}
    strategy: Table = {}
    node_requirements: list[Table] = []
    blue_green: bool = False
    stops_related: bool = False


class _Pods(_Sized, frozen=True, kw_only=True):
    """Its own `requests`, `limits` and `resources` are short for one container."""

    like: Literal["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"] = "Deployment"
    replicas: Count = 1
    max_replicas: Count | None = None
    labels: dict[str, str] = {}
    pod: Table = {}
    strategy: Table = {}
    container: list[ContainerRule] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        least, most = self.replicas, self.max_replicas
        if isinstance(least, int) and isinstance(most, int) and 0 < most < least:
            raise InputError(f"max_replicas, {most}, is below replicas, {least}")

    @property
    def is_sized(self) -> bool:
        return bool(self.requests or self.limits or self.resources)


class KindRule(_Pods, frozen=True, kw_only=True):
    """One set of pods that each matching resource makes, or with `unknown`, why we cannot tell."""

    match: str | list[str]
    when: Conditions = []
    each: str = ""
    part: str = ""
    related: Related | None = None
    times: Count = 1
    template: Table = {}
    blue_green: bool = False
    transient: bool = False
    variant: list[Variant] = []
    unknown: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.is_sized or self.container or self.template or self.pod or self.unknown):
            raise InputError(
                "give requests, resources, template or container; "
                "a kind that makes no pods belongs in footprint.ignore"
            )

    @property
    def patterns(self) -> tuple[str, ...]:
        return (self.match,) if isinstance(self.match, str) else tuple(self.match)


class Extra(_Pods, frozen=True, kw_only=True):
    """Pods that no object in the manifests stands for."""

    name: str
    namespace: str = ""
    like: Literal["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"] = "ReplicaSet"
    percent_of_node: dict[str, int] = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.is_sized or self.container or self.percent_of_node):
            raise InputError("give requests, container or percent_of_node")
        if self.percent_of_node and self.like != "DaemonSet":
            raise InputError('percent_of_node needs like = "DaemonSet"')
        for name, percent in self.percent_of_node.items():
            if not (is_resource_name(name) and 0 <= percent <= 100):
                raise InputError("write percent_of_node like { cpu = 12 }, from 0 to 100")


class Sidecar(_Rule, frozen=True, kw_only=True):
    """A container that a webhook injects. Selectors see labels and annotations alike."""

    name: str
    role: Role = "app"
    requests: dict[str, str | int | float] = {}
    limits: dict[str, str | int | float] = {}
    namespaces: tuple[str, ...] = ("*",)
    namespace_selector: str = ""
    pod_selector: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_selector(self.namespace_selector)
        parse_selector(self.pod_selector)


class FootprintSettings(Section, frozen=True):
    """The built-in rules are a value of this type too."""

    ignore: list[str] = []
    kind: list[KindRule] = []
    sidecar: list[Sidecar] = []
    injectors: tuple[Injector, ...] = get_args(Injector)
    extra: list[Extra] = []
