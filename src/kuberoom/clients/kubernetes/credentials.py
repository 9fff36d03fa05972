"""A user's token or certificate, from wherever the kubeconfig says that it is."""

import base64
import binascii
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import msgspec

from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.kubernetes.kubeconfig import Plugin, ResolvedContext
from kuberoom.clients.kubernetes.kuberc import why_forbidden
from kuberoom.errors import InputError
from kuberoom.formats.files import read_text

# A plugin may wait for a person to sign in with a browser.
PLUGIN_TIMEOUT = 300
PLUGIN_PATIENCE = 3
_LONGEST_COMPLAINT = 400


class Credentials(msgspec.Struct, frozen=True):
    """The value of the Authorization header, and a client certificate with its key, as PEM."""

    authorization: str = ""
    certificate: str = ""

    def __repr__(self) -> str:
        return "<Credentials>"


class _Issued(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""


class _PluginReply(msgspec.Struct):
    status: _Issued


def load_credentials(target: ResolvedContext) -> Credentials:
    """Each call reads the files, or runs the plugin, anew."""
    user, file = target.user, target.user_file
    token = user.token
    if user.token_file and (not token or (file.parent / user.token_file).exists()):
        token = read_text(file.parent / user.token_file)
    pair = [
        pem(file, "client-certificate", user.client_certificate_data, user.client_certificate),
        pem(file, "client-key", user.client_key_data, user.client_key),
    ]
    if user.auth_provider and not token:
        from kuberoom.clients.kubernetes.provider import provider_token

        token = provider_token(target, user.auth_provider)
    if user.plugin and not (token or user.username or all(pair)):
        issued = _run_plugin(target, user.plugin)
        token, pair = issued.token, [issued.client_certificate_data, issued.client_key_data]
    return Credentials(_authorization(target, token.strip()), "\n".join(filter(None, pair)))


def pem(kubeconfig: Path, field: str, data: str, path: str) -> str:
    """A certificate or key that is either embedded or in a file beside the kubeconfig."""
    if not data:
        return read_text(kubeconfig.parent / path) if path else ""
    try:
        return base64.b64decode(data).decode()
    except (binascii.Error, ValueError):
        raise InputError(f"{kubeconfig}: {field}-data is not PEM in base64") from None


def authority(target: ResolvedContext) -> str:
    server = target.server
    return pem(
        target.server_file,
        "certificate-authority",
        server.certificate_authority_data,
        server.certificate_authority,
    )


def _authorization(target: ResolvedContext, token: str) -> str:
    user = target.user
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{target.user_file}: the token has a line break or another odd character")
    if token:
        return f"Bearer {token}"
    if user.username:
        return "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
    return ""


def _run_plugin(target: ResolvedContext, plugin: Plugin) -> _Issued:
    title = f"context {target.name}: the credential plugin {plugin.command}"
    has_folder = os.sep in plugin.command or "/" in plugin.command
    command = target.user_file.absolute().parent / plugin.command if has_folder else plugin.command
    command = os.path.normpath(command)
    if cause := why_forbidden(command):
        raise ClusterError(f"{title} may not run: {cause}")
    interactive = _is_interactive(plugin, title)
    environment = os.environ | {variable.name: variable.value for variable in plugin.env}
    environment["KUBERNETES_EXEC_INFO"] = _exec_info(target, plugin, interactive)
    try:
        with subprocess.Popen(
            [command, *plugin.args],
            env=environment,
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if sys.stderr.isatty() else subprocess.PIPE,
        ) as process:
            try:
                printed, said = _wait_for(process)
            finally:
                process.kill()
    except subprocess.TimeoutExpired:
        raise ClusterError(f"{title} did not finish in {PLUGIN_TIMEOUT} s") from None
    except OSError as error:
        hint = " ".join(plugin.install_hint.split())
        raise ClusterError(f"{title} cannot be run: {error.strerror}. {hint}".strip()) from None
    if process.returncode:
        complaint = " ".join((said or b"").decode(errors="replace").split())
        if len(complaint) > _LONGEST_COMPLAINT:
            complaint = "... " + complaint[-_LONGEST_COMPLAINT:].split(" ", 1)[-1]
        raise ClusterError(f"{title} failed: {complaint or f'exit {process.returncode}'}")
    try:
        issued = msgspec.json.decode(printed, type=_PluginReply).status
    except (msgspec.DecodeError, UnicodeDecodeError):
        issued = _Issued()
    if not (issued.token or (issued.client_certificate_data and issued.client_key_data)):
        raise ClusterError(f"{title} printed no ExecCredential with a token or a certificate")
    return issued


def _is_interactive(plugin: Plugin, title: str) -> bool:
    mode, has_terminal = plugin.interactive_mode, bool(sys.stdin and sys.stdin.isatty())
    if mode not in {"", "Never", "IfAvailable", "Always"}:
        raise InputError(f"{title}: interactiveMode {mode!r} is not Never, IfAvailable or Always")
    if mode == "Always" and not has_terminal:
        raise ClusterError(
            f"{title} has interactiveMode: Always, and standard input is not a terminal; run "
            "this in one, with nothing piped in"
        )
    return mode != "Never" and has_terminal


def _wait_for(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes | None]:
    """What a slow plugin says is passed on, since it may be asking a person to sign in."""
    deadline, shown = time.monotonic() + PLUGIN_TIMEOUT, 0
    while True:
        try:
            return process.communicate(timeout=PLUGIN_PATIENCE)
        except subprocess.TimeoutExpired as waiting:
            if time.monotonic() > deadline:
                raise
            said = waiting.stderr or b""
            print(said[shown:].decode(errors="replace"), end="", file=sys.stderr, flush=True)
            shown = len(said)


def _exec_info(target: ResolvedContext, plugin: Plugin, interactive: bool) -> str:
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        server = target.server
        extensions = {entry.name: entry.extension for entry in server.extensions}
        cluster = {
            "server": server.server,
            "tls-server-name": server.tls_server_name,
            "insecure-skip-tls-verify": server.insecure_skip_tls_verify,
            "certificate-authority-data": authority(target).encode(),
            "proxy-url": server.proxy_url,
            "config": extensions.get("client.authentication.k8s.io/exec"),
        }
        spec["cluster"] = {key: value for key, value in cluster.items() if value}
    request = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    return msgspec.json.encode(request).decode()
