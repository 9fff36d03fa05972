"""Which server to ask and as whom, by kubectl's rules."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import field

from kuberoom.errors import InputError
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import PathLike, read_text
from kuberoom.formats.yaml import read_yaml
from kuberoom.kube.schema.pod import Part
from kuberoom.model.report import some

IN_CLUSTER = "in-cluster"
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")

_WITHOUT_A_CLUSTER = "Give --kubeconfig FILE, or work offline with --cluster PATH or --node SIZE."


class _Entry(Part, frozen=True, rename="kebab"):
    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # A traceback must not show credentials.


class Extension(_Entry, frozen=True):
    name: str = ""
    extension: Any = None


class Server(_Entry, frozen=True):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: tuple[Extension, ...] = ()


class Variable(_Entry, frozen=True):
    name: str
    value: str = ""


class Plugin(_Entry, frozen=True, rename="camel"):
    command: str
    api_version: str = "client.authentication.k8s.io/v1beta1"
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class Provider(_Entry, frozen=True):
    name: str = ""
    config: dict[str, str] = {}


class User(_Entry, frozen=True):
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    plugin: Plugin | None = field(default=None, name="exec")
    auth_provider: Provider | None = None
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}


class Context(_Entry, frozen=True):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Named(_Entry, frozen=True):
    name: str = ""
    cluster: Server = Server()
    user: User = User()
    context: Context = Context()


class _File(_Entry, frozen=True):
    current_context: str = ""
    clusters: tuple[_Named, ...] = ()
    users: tuple[_Named, ...] = ()
    contexts: tuple[_Named, ...] = ()


class ResolvedContext(NamedTuple):
    """One context. Paths in `server` and `user` are relative to the files that they came from."""

    name: str
    context: Context
    server: Server
    server_file: Path
    user: User
    user_file: Path


def kubeconfig_files(named: PathLike | None) -> list[Path]:
    """The named file, else those of $KUBECONFIG, else ~/.kube/config. They may not exist."""
    listed = [name for name in os.environ.get("KUBECONFIG", "").split(os.pathsep) if name]
    return [
        Path(name).expanduser() for name in ([named] if named else listed or ["~/.kube/config"])
    ]


def find_target(kubeconfig: PathLike | None, context: str | None) -> ResolvedContext:
    """From the kubeconfig's files, else the pod's own account."""
    candidates = kubeconfig_files(kubeconfig)
    files = {path: _read(path) for path in candidates if kubeconfig or path.exists()}
    current = next((file.current_context for file in files.values() if file.current_context), "")
    if context or current:
        return _resolve(files, context or current)
    if not kubeconfig and (target := _in_cluster()):
        return target
    if names := _names(files, "contexts"):
        raise InputError(
            f"{_listing(files)}: no context is current; choose with --context: {some(names, 8)}"
        )
    if files:
        raise InputError(f"{_listing(files)}: this kubeconfig has no context. {_WITHOUT_A_CLUSTER}")
    raise InputError(
        f"no cluster to ask: there is no kubeconfig at {', '.join(map(str, candidates))} and there "
        f"are no in-cluster credentials. {_WITHOUT_A_CLUSTER}"
    )


def stored_user(target: ResolvedContext) -> User:
    """The context's user as its file has it now."""
    return _first({target.user_file: _read(target.user_file)}, "users", target.context.user)[1].user


def _read(path: Path) -> _File:
    document = next(read_yaml(read_text(path), str(path)), None)
    try:
        return convert(document[0], _File) if document else _File()
    except InputError as error:
        raise InputError(f"{path}: not a valid kubeconfig: {error}") from None


def _resolve(files: dict[Path, _File], name: str) -> ResolvedContext:
    context = _first(files, "contexts", name)[1].context
    server_file, server = _first(files, "clusters", context.cluster)
    if not server.cluster.server:
        raise InputError(f"{server_file}: the cluster {context.cluster!r} has no server")
    user_file, user = server_file, _Named()
    if context.user in _names(files, "users"):
        user_file, user = _first(files, "users", context.user)
    return ResolvedContext(name, context, server.cluster, server_file, user.user, user_file)


def _first(files: dict[Path, _File], section: str, name: str) -> tuple[Path, _Named]:
    """The first file to define a name wins."""
    for path, file in files.items():
        for entry in getattr(file, section):
            if entry.name == name:
                return path, entry
    known = some(_names(files, section), 8) or "none"
    raise InputError(
        f"{_listing(files)}: there is no {section.removesuffix('s')} {name!r}; it has {known}"
    )


def _names(files: dict[Path, _File], section: str) -> Sequence[str]:
    return sorted({entry.name for file in files.values() for entry in getattr(file, section)})


def _listing(files: dict[Path, _File]) -> str:
    return ", ".join(map(str, files)) or "the kubeconfig (no file was found)"


def _in_cluster() -> ResolvedContext | None:
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    token, namespace = SERVICE_ACCOUNT / "token", SERVICE_ACCOUNT / "namespace"
    if not (host and port and token.is_file()):
        return None
    address = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return ResolvedContext(
        IN_CLUSTER,
        Context(namespace=read_text(namespace).strip() if namespace.is_file() else ""),
        Server(address, certificate_authority="ca.crt"),
        token,
        User(token_file="token"),
        token,
    )
