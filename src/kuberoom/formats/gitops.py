"""The parts of Flux's, Argo CD's and helmfile's objects that decide what is rendered."""

from typing import Any

from msgspec import field

from kuberoom.kube.schema.pod import Part

Mapping = dict[str, Any]
Scalar = str | int | float | bool


class Reference(Part, frozen=True):
    kind: str = ""
    name: str = ""
    namespace: str = ""


class DataReference(Part, frozen=True):
    """A ConfigMap or a Secret."""

    kind: str
    name: str
    optional: bool = False
    values_key: str = "values.yaml"
    target_path: str = ""


class KubeConfig(Part, frozen=True):
    secret_ref: Reference = Reference()
    config_map_ref: Reference = Reference()


class PostBuild(Part, frozen=True):
    substitute: dict[str, Scalar] = {}
    substitute_from: tuple[DataReference, ...] = ()


class Patches(Part, frozen=True, kw_only=True):
    patches: list[Mapping] = []
    patches_strategic_merge: list[Mapping] = []
    patches_json6902: list[Mapping] = []
    images: list[Mapping] = []


class Kustomization(Patches, frozen=True):
    source_ref: Reference
    path: str = ""
    target_namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False
    post_build: PostBuild | None = None
    kube_config: KubeConfig = KubeConfig()


class HelmChart(Part, frozen=True):
    chart: str
    source_ref: Reference = Reference()
    version: Scalar = ""
    values_files: tuple[str, ...] = ()
    ignore_missing_values_files: bool = False


class ChartTemplate(Part, frozen=True):
    spec: HelmChart


class PostRenderer(Part, frozen=True):
    kustomize: Patches = Patches()


class HelmAction(Part, frozen=True):
    disable_hooks: bool = False


class HelmRelease(Part, frozen=True):
    chart: ChartTemplate | None = None
    chart_ref: Reference | None = None
    release_name: str = ""
    target_namespace: str = ""
    values: Mapping = {}
    values_from: tuple[DataReference, ...] = ()
    post_renderers: tuple[PostRenderer, ...] = ()
    install: HelmAction = HelmAction()
    upgrade: HelmAction = HelmAction()
    kube_config: KubeConfig = KubeConfig()


class Revision(Part, frozen=True):
    tag: Scalar = ""
    semver: Scalar = ""
    digest: str = ""


class FluxSource(Part, frozen=True):
    """A GitRepository, HelmRepository, OCIRepository or Bucket."""

    url: str = ""
    ref: Revision = Revision()


class Copy(Part, frozen=True):
    source: str = field(name="from")
    to: str
    exclude: tuple[str, ...] = ()
    strategy: str = "Overwrite"


class Artifact(Part, frozen=True):
    name: str
    copy: tuple[Copy, ...] = ()


class Alias(Reference, frozen=True):
    alias: str = ""


class ArtifactGenerator(Part, frozen=True):
    sources: tuple[Alias, ...] = ()
    artifacts: tuple[Artifact, ...] = ()


class Parameter(Part, frozen=True):
    name: str
    value: Scalar = ""
    force_string: bool = False
    path: str = ""


class ArgoHelm(Part, frozen=True):
    release_name: str = ""
    namespace: str = ""
    value_files: tuple[str, ...] = ()
    ignore_missing_value_files: bool = False
    values: str = ""
    values_object: Mapping | None = None
    parameters: tuple[Parameter, ...] = ()
    file_parameters: tuple[Parameter, ...] = ()
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()


class Count(Part, frozen=True):
    name: str
    count: int | str


class ArgoKustomize(Part, frozen=True):
    name_prefix: str = ""
    name_suffix: str = ""
    namespace: str = ""
    common_labels: dict[str, str] = {}
    common_annotations: dict[str, str] = {}
    label_without_selector: bool = False
    replicas: tuple[Count, ...] = ()
    patches: list[Mapping] = []
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False


class ArgoDirectory(Part, frozen=True):
    recurse: bool = False
    include: str = ""
    exclude: str = ""


class ArgoSource(Part, frozen=True):
    url: str = field(name="repoURL")
    path: str = ""
    chart: str = ""
    target_revision: Scalar = ""
    ref: str = ""
    helm: ArgoHelm | None = None
    kustomize: ArgoKustomize | None = None
    directory: ArgoDirectory | None = None
    plugin: Mapping | None = None


class Destination(Part, frozen=True):
    server: str = ""
    name: str = ""
    namespace: str = ""


class Application(Part, frozen=True):
    """The sources stay plain, since a file in the repository may be laid over them."""

    destination: Destination = Destination()
    source: Mapping | None = None
    sources: tuple[Mapping, ...] = ()


class GitPath(Part, frozen=True):
    path: str
    exclude: bool = False


class GitGenerator(Part, frozen=True):
    url: str = field(name="repoURL")
    directories: tuple[GitPath, ...] = ()
    files: tuple[GitPath, ...] = ()
    path_param_prefix: str = ""
    values: dict[str, str] = {}


class ListGenerator(Part, frozen=True):
    elements: tuple[Mapping, ...] = ()
    elements_yaml: str = ""


class ApplicationSet(Part, frozen=True):
    template: Mapping
    generators: tuple[Mapping, ...] = ()
    go_template: bool = False
    template_patch: str = ""


class InflatedChart(Part, frozen=True):
    """An entry of a kustomization's `helmCharts`."""

    name: str
    repo: str = ""
    version: Scalar = ""
    release_name: str = ""
    namespace: str = ""
    values_file: str = ""
    additional_values_files: tuple[str, ...] = ()
    values_inline: Mapping = {}
    values_merge: str = "override"
    skip_hooks: bool = False
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()


class HelmfileEnvironment(Part, frozen=True):
    values: tuple[Any, ...] = ()
    secrets: tuple[Any, ...] = ()
    missing_file_handler: str = "Error"


class HelmfileRepository(Part, frozen=True):
    name: str
    url: str = ""
    oci: bool = False


class Helmfile(Part, frozen=True):
    bases: tuple[str, ...] = ()
    helmfiles: tuple[Any, ...] = ()
    environments: dict[str, HelmfileEnvironment | None] = {}
    values: tuple[Any, ...] = ()
    repositories: tuple[HelmfileRepository, ...] = ()
    templates: dict[str, Mapping] = {}
    releases: tuple[Mapping, ...] = ()


class SetValue(Part, frozen=True):
    name: str
    value: Scalar = ""
    file: str = ""
    values: tuple[Scalar, ...] = ()


class HelmfileRelease(Part, frozen=True):
    name: str
    namespace: str = ""
    version: Scalar = ""
    labels: dict[str, str] = {}
    values: tuple[Any, ...] = ()
    set: tuple[SetValue, ...] = ()
    set_string: tuple[SetValue, ...] = ()
    missing_file_handler: str = "Error"


def as_text(value: object) -> str:
    """A scalar as it was written in YAML."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def merged(base: Any, over: Any) -> Any:
    """Mappings merge key by key. Of anything else, `over` wins."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: merged(base.get(key), value) for key, value in over.items()}
