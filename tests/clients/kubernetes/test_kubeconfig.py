"""Expected behaviour is kubectl's."""

import base64
import contextlib
import json
import os
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
import yaml

from kuberoom.clients.kubernetes import credentials, kubeconfig
from tests.support.apiserver import TOKEN, serving, write_kubeconfig
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import node
from tests.support.programs import require

PLUGIN = """
import json, os, pathlib, sys
runs = pathlib.Path(sys.argv[1])
with runs.open("a") as log:
    print(os.environ["KUBERNETES_EXEC_INFO"], file=log)
status = json.loads(os.environ["ISSUE"].replace("#", str(runs.read_text().count("\\n"))))
print(json.dumps({"kind": "ExecCredential", "status": status}))
"""


@pytest.fixture
def api():
    with serving(node("a")) as server:
        yield server


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """One self-signed certificate serves as authority, server and client."""
    folder = tmp_path_factory.mktemp("pem")
    request = "req -x509 -nodes -subj /CN=test -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    names = "-addext subjectAltName=IP:127.0.0.1,DNS:api.test -keyout key -out crt"
    command = [require("openssl"), *request.split(), *names.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


def secure(pem, *, wants_certificate=False):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem / "crt", pem / "key")
    if wants_certificate:
        context.load_verify_locations(pem / "crt")
        context.verify_mode = ssl.CERT_REQUIRED
    return serving(node("a"), tls=context)


def embedded(path):
    return base64.b64encode(path.read_bytes()).decode()


def plugin(status, **fields):
    issue = [{"name": "ISSUE", "value": json.dumps(status)}]
    return {
        "exec": {"command": sys.executable, "args": ["-c", PLUGIN, "runs"], "env": issue} | fields
    }


def node_names(*arguments):
    return [item["name"] for item in kuberoom_json("nodes", *arguments).json["nodes"]]


def sent(api, header):
    return {request.headers[header] for request in api.requests}


def test_with_no_credentials_nothing_is_contacted(monkeypatch):
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it connected"))

    kuberoom("nodes").assert_refused("no kubeconfig", ".kube", "in-cluster", "--cluster")


def test_the_first_file_wins_and_missing_ones_are_skipped(api, monkeypatch):
    with serving(node("other")) as other:
        write_kubeconfig("one", {"x": ({"server": api.url}, {})}, "x")
        write_kubeconfig("two", dict.fromkeys("xy", ({"server": other.url}, {})), "y")
        Path("empty").touch()
        monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["absent", "empty", "one", "", "two"]))

        assert node_names() == ["a"]
        assert node_names("--context", "y") == ["other"]
        assert node_names("--kubeconfig", "two") == ["other"]


def test_paths_are_relative_to_the_file_that_names_them(api, monkeypatch):
    write_kubeconfig("users/config", {"x": ({"server": api.url}, {"tokenFile": "token"})})
    Path("users/token").write_text("from-file\n")
    Path("first").write_text("current-context: x\nusers: null\n")
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["first", "users/config"]))

    assert node_names() == ["a"]
    assert sent(api, "Authorization") == {"Bearer from-file"}


WRONG = {
    "not YAML": (f"users: [{{token: {TOKEN}", "not valid YAML"),
    "a list": (f"- {TOKEN}", "not a valid kubeconfig"),
    "a wrong type": (f"users: [{{name: x, user: {{token: [{TOKEN}]}}}}]", "users[0].user.token"),
    "a token twice": (f"users: [{{user: {{token: {TOKEN}, token: x}}}}]", "twice"),
    "empty": ("", "has no context"),
    "no current context": ("contexts: [{name: x}, {name: z}]", "--context: x and z"),
    "an unknown context": ("current-context: w\ncontexts: [{name: x}]", "no context 'w'; it has x"),
    "no cluster": (
        "current-context: x\ncontexts: [{name: x, context: {cluster: c}}]",
        "cluster 'c'",
    ),
}


@pytest.mark.parametrize(("text", "words"), WRONG.values(), ids=list(WRONG))
def test_a_wrong_kubeconfig_is_named_and_never_quoted(text, words):
    Path("config").write_text(text)

    run = kuberoom("nodes", "--kubeconfig", "config")

    run.assert_refused("config", words)
    assert TOKEN not in run.err


def test_a_cluster_with_no_server_is_not_guessed(api):
    kuberoom("nodes", "--kubeconfig", api.kubeconfig(server="")).assert_refused("has no server")


def test_impersonation_from_the_file_and_from_flags(api):
    config = api.kubeconfig(user={"as": "filed", "as-groups": ["one"]})
    node_names("--kubeconfig", config)
    assert sent(api, "Impersonate-User") == {"filed"}

    node_names("--kubeconfig", config, "--as", "flagged", "--as-group", "x", "--as-group", "y")
    assert api.requests[-1].headers["Impersonate-User"] == "flagged"
    assert api.requests[-1].headers.get_all("Impersonate-Group") == ["x", "y"]


def test_a_plugin_runs_once_and_again_when_its_token_expires(api):
    api.objects, api.page_size = [node("a"), node("b")], 1
    api.fault = lambda r: (
        "continue" in r.query and r.headers["Authorization"] == "Bearer t1" and r.refuse(401)
    )
    config = api.kubeconfig(user=plugin({"token": "t#"}, provideClusterInfo=True))

    assert node_names("--kubeconfig", config) == ["a", "b"]

    runs = [json.loads(line) for line in Path("runs").read_text().splitlines()]
    assert [run["spec"] for run in runs] == [
        {"interactive": False, "cluster": {"server": api.url}}
    ] * 2


@pytest.mark.parametrize(("mode", "phrase"), [("Always", "not a terminal"), ("always", "is not N")])
def test_a_plugin_that_needs_a_terminal_is_not_run_without_one(api, mode, phrase):
    config = api.kubeconfig(user=plugin({"token": "t"}, interactiveMode=mode))

    kuberoom("nodes", "--kubeconfig", config).assert_refused("interactiveMode", phrase)

    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("policy", "allowlist", "refusal"),
    [
        ("AllowAll", None, None),
        ("Allowlist", [{"command": "other"}, {"command": sys.executable}], None),
        ("Allowlist", [{"name": Path(sys.executable).name}], None),
        ("Allowlist", [{"command": f"/elsewhere/{Path(sys.executable).name}"}], "is not in the"),
        ("Allowlist", [], "needs entries"),
        ("DenyAll", None, "DenyAll"),
        ("denyall", None, "not a valid kuberc"),
        ("", [{"command": sys.executable}], "needs credentialPluginPolicy"),
    ],
)
def test_the_kuberc_decides_which_plugins_run(api, monkeypatch, policy, allowlist, refusal):
    preference = {"credentialPluginPolicy": policy, "credentialPluginAllowlist": allowlist}
    Path(".kube").mkdir()
    Path(".kube/kuberc").write_text(json.dumps({"kind": "Preference"} | preference))
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    api.objects = [node("a")]
    config = api.kubeconfig(user=plugin({"token": "t"}))

    if refusal:
        kuberoom("nodes", "--kubeconfig", config).assert_refused("kuberc", refusal)
        assert not Path("runs").exists()
        monkeypatch.setenv("KUBERC", "off")
    assert node_names("--kubeconfig", config) == ["a"]


def test_a_token_that_stays_expired(api):
    api.fault = lambda r: r.refuse(401)

    kuberoom("nodes", "--kubeconfig", api.kubeconfig()).assert_refused("401", "sign in again")


def test_a_plugin_that_waits_for_a_person_is_heard_without_a_terminal(api, monkeypatch):
    monkeypatch.setattr(credentials, "PLUGIN_PATIENCE", 0.02)
    script = 'echo Enter the code ABCD >&2; sleep 0.5; echo \'{"status": {"token": "t"}}\''
    config = api.kubeconfig(user={"exec": {"command": require("sh"), "args": ["-c", script]}})

    run = kuberoom("nodes", "--kubeconfig", config)

    assert (run.code, run.err) == (0, "Enter the code ABCD\n")


def test_a_plugin_that_never_ends_is_stopped(api, monkeypatch):
    monkeypatch.setattr(credentials, "PLUGIN_PATIENCE", 0.02)
    monkeypatch.setattr(credentials, "PLUGIN_TIMEOUT", 0.1)
    config = api.kubeconfig(user={"exec": {"command": require("sleep"), "args": ["600"]}})

    kuberoom("nodes", "--kubeconfig", config).assert_refused("did not finish in 0.1 s")


FAILING_PLUGINS = {
    "absent": ({"command": "./absent", "installHint": "Get it here."}, "Get it here."),
    "fails": ({"command": sys.executable, "args": ["-c", "exit('no login')"]}, "no login"),
    "babbles": ({"command": sys.executable, "args": ["-c", f"print('{TOKEN}')"]}, "printed no"),
}


@pytest.mark.parametrize(("entry", "words"), FAILING_PLUGINS.values(), ids=list(FAILING_PLUGINS))
def test_a_failed_plugin_does_not_mean_anonymous(api, entry, words):
    run = kuberoom("nodes", "--kubeconfig", api.kubeconfig(user={"exec": entry}))

    run.assert_refused("credential plugin", words)
    assert TOKEN not in run.err
    assert api.requests == []


@pytest.mark.parametrize("source", ["embedded", "plugin"])
def test_client_certificates_leave_no_file_behind(pem, source, monkeypatch):
    user = {"client-certificate-data": embedded(pem / "crt"), "client-key": str(pem / "key")}
    if source == "plugin":
        crt, key = (pem / "crt").read_text(), (pem / "key").read_text()
        user = plugin({"clientCertificateData": crt, "clientKeyData": key})
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "scratch")

    with secure(pem, wants_certificate=True) as api:
        trust = {"certificate-authority-data": embedded(pem / "crt"), "tls-server-name": "api.test"}
        assert node_names("--kubeconfig", api.kubeconfig(user=user, **trust)) == ["a"]

    assert list(Path("scratch").iterdir()) == []


@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
def test_the_servers_certificate_is_checked_unless_waived(pem):
    misnamed = {"certificate-authority": str(pem / "crt"), "tls-server-name": "other.test"}
    with secure(pem) as api:
        for cluster in ({}, misnamed):
            run = kuberoom("nodes", "--kubeconfig", api.kubeconfig(**cluster))
            run.assert_refused("not trusted")
        assert api.requests == []

        waived = api.kubeconfig(**{"insecure-skip-tls-verify": True})
        assert node_names("--kubeconfig", waived) == ["a"]


def test_in_cluster_credentials(pem, monkeypatch):
    Path("token").write_text(TOKEN)
    Path("ca.crt").write_text((pem / "crt").read_text())
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", Path.cwd())
    with secure(pem) as api:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", api.url.rpartition(":")[2])

        assert node_names() == ["a"]
        kuberoom("nodes", "--context", "prod").assert_refused("no context 'prod'")

    assert sent(api, "Authorization") == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("named_by", ["kubeconfig", "environment"])
def test_a_proxy_gets_its_own_password_and_no_token_in_the_clear(api, named_by, monkeypatch):
    proxy, cluster = api.url.replace("//", "//me:p%40ss@"), {"server": "http://api.test/prefix/"}
    monkeypatch.setenv("NO_PROXY", "elsewhere.test,10.0.0.0/8")
    if named_by == "kubeconfig":
        cluster["proxy-url"] = proxy
    else:
        monkeypatch.setenv("HTTP_PROXY", proxy)

    assert node_names("--kubeconfig", api.kubeconfig(**cluster)) == ["a"]

    assert api.asked("nodes")[0].path == "/prefix/api/v1/nodes"
    assert sent(api, "Proxy-Authorization") == {"Basic " + base64.b64encode(b"me:p@ss").decode()}
    assert sent(api, "Authorization") == {None}


def test_this_machine_is_never_reached_through_an_ambient_proxy(api, monkeypatch):
    with serving() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "elsewhere.test")

        assert node_names("--kubeconfig", api.kubeconfig()) == ["a"]
        assert proxy.requests == []


@pytest.mark.parametrize("form", ["", "-data"])
def test_an_expired_oidc_token_is_renewed_and_stored_for_kubectl(api, pem, form):
    def jwt(expiry):
        claims = base64.urlsafe_b64encode(json.dumps({"exp": expiry}).encode())
        return f"e30.{claims.decode().rstrip('=')}.c2ln"

    with secure(pem) as issuer:
        issuer.raw["/.well-known/openid-configuration"] = {"token_endpoint": f"{issuer.url}/token"}
        issuer.raw["/token"] = {"access_token": "x", "id_token": jwt(2**32), "refresh_token": "new"}
        settings = {"id-token": jwt(1), "refresh-token": "old", "client-id": "kubectl"}
        settings["idp-issuer-url"] = issuer.url
        user = {"auth-provider": {"name": "oidc", "config": settings}}
        kuberoom("nodes", "--kubeconfig", api.kubeconfig(user=user)).assert_refused("renewed")
        assert issuer.requests == []

        trusted = embedded(pem / "crt") if form else str(pem / "crt")
        settings[f"idp-certificate-authority{form}"] = trusted
        assert node_names("--kubeconfig", api.kubeconfig(user=user)) == ["a"]

    stored = yaml.safe_load(Path("kubeconfig").read_text())["users"][0]["user"]["auth-provider"]
    assert stored["config"]["refresh-token"] == "new"
    assert sent(api, "Authorization") == {f"Bearer {jwt(2**32)}"}


@contextlib.contextmanager
def tunnel_to(port):
    """An HTTP or SOCKS 5 proxy that leads only to this port, whatever it is asked for."""

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            if client.recv(4096).startswith(b"CONNECT api.test:443 "):
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                client.sendall(b"\x05\x00")
                assert b"api.test" in client.recv(4096)
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", port)) as server:
                other = {client: server, server: client}
                while ready := select.select(list(other), [], [], 20)[0]:
                    if not (data := ready[0].recv(65536)):
                        return
                    other[ready[0]].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield f"127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_tls_through_a_tunnel(pem, scheme):
    with secure(pem) as api, tunnel_to(int(api.url.rpartition(":")[2])) as proxy:
        cluster = {"certificate-authority": str(pem / "crt"), "proxy-url": f"{scheme}://{proxy}"}
        config = api.kubeconfig(server="https://api.test", **cluster)

        assert node_names("--kubeconfig", config) == ["a"]

    assert sent(api, "Authorization") == {f"Bearer {TOKEN}"}
