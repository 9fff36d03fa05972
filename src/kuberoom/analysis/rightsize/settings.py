"""The `[rightsize]` settings."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta

from kuberoom.errors import InputError
from kuberoom.kube.rules.selectors import parse_selector
from kuberoom.model.name_patterns import matches
from kuberoom.model.settings import Bytes, Millicores, Seconds, Section

Resource = Literal["cpu", "memory"]
RESOURCES: tuple[Resource, ...] = ("cpu", "memory")
SHORTEST_WINDOW, LONGEST_WINDOW = 60, 366 * 86400

Factor = Annotated[float, Meta(ge=0, le=100)]
Reason = Annotated[str, Meta(pattern=r"\S")]

_DATABASES = (
    "postgresql,postgres,mysql,mariadb,mongodb,redis,valkey,cassandra,clickhouse,cockroachdb,"
    "elasticsearch,opensearch,etcd"
)


class RuleSettings(Section, frozen=True):
    """The parameters of a rule. One that is not set keeps the built-in policy's value."""

    percentile: Annotated[float, Meta(gt=0, le=100)] | None = None
    half_life: Seconds | None = None
    margin: Annotated[float, Meta(gt=0, le=100)] | None = None
    peak_share: Factor | None = None


class CpuRuleSettings(RuleSettings, frozen=True):
    root_headroom: Factor | None = None
    class_floors: bool | None = None
    least_headroom: Millicores | None = None
    minimum: Millicores | None = None
    step: Millicores | None = None
    least_change: Millicores | None = None


class MemoryRuleSettings(RuleSettings, frozen=True):
    most_below_peak: Bytes | None = None
    least_headroom: Bytes | None = None
    minimum: Bytes | None = None
    step: Bytes | None = None
    least_change: Bytes | None = None


class PolicySettings(Section, frozen=True):
    cpu: CpuRuleSettings = CpuRuleSettings()
    memory: MemoryRuleSettings = MemoryRuleSettings()

    def __post_init__(self) -> None:
        if 0 in (self.cpu.step, self.memory.step):
            raise InputError("step must be above zero")


class Floors(Section, frozen=True):
    database: Millicores = Millicores(50)
    critical: Millicores = Millicores(10)
    other: Millicores = Millicores(5)


class Classes(Section, frozen=True):
    """Label selectors. A pod is in the first class of which it matches any."""

    database: tuple[str, ...] = (
        f"app.kubernetes.io/name in ({_DATABASES})",
        f"app in ({_DATABASES})",
        "app.kubernetes.io/component=database",
        "cnpg.io/podRole=instance",
    )
    critical: tuple[str, ...] = (
        "k8s-app in (kube-dns,kube-proxy)",
        "app.kubernetes.io/name in (coredns,ingress-nginx,traefik)",
        "tier=control-plane",
    )

    def __post_init__(self) -> None:
        for selector in (*self.database, *self.critical):
            parse_selector(selector)


class Decision(Section, frozen=True):
    """A choice that someone made for the containers that two patterns name."""

    workload: str
    reason: Reason
    container: str = "*"

    def covers(self, namespace: str, workload: str, container: str) -> bool:
        return matches(self.workload, namespace, workload) and fnmatchcase(
            container, self.container
        )


class Override(Decision, frozen=True):
    cpu: Millicores | None = None
    memory: Bytes | None = None

    def __post_init__(self) -> None:
        if self.cpu is None and self.memory is None:
            raise InputError("an override needs cpu or memory")


class Accepted(Decision, frozen=True):
    resources: tuple[Resource, ...] = RESOURCES


class RightsizeSettings(Section, frozen=True):
    policy: str = "default"
    window: Seconds = Seconds(7 * 86400)
    least_history: Seconds = Seconds(3 * 3600)
    least_history_to_lower: Seconds = Seconds(12 * 3600)
    least_job_history: Seconds = Seconds(3600)
    heavy_throttling: Annotated[float, Meta(gt=0, le=1)] = 0.25
    memory_limits: bool = False
    memory_limit_margin: Annotated[float, Meta(ge=1, le=100)] = 2.0
    floors: Floors = Floors()
    classes: Classes = Classes()
    policies: dict[str, PolicySettings] = {}
    override: tuple[Override, ...] = ()
    exception: tuple[Accepted, ...] = ()

    def __post_init__(self) -> None:
        if not SHORTEST_WINDOW <= self.window <= LONGEST_WINDOW:
            raise InputError("the window must be from 1m to 366d")
