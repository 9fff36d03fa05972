"""Tokens of a kubeconfig's `auth-provider`, which the `kubernetes` package knows how to renew."""

import ssl
from typing import Any

import yaml
from kubernetes.client import Configuration
from kubernetes.config.kube_config import KubeConfigLoader

from kuberoom.clients.kubernetes.errors import ClusterError
from kuberoom.clients.kubernetes.kubeconfig import Provider, ResolvedContext
from kuberoom.errors import InputError
from kuberoom.formats.files import read_text, write_file

_TOKENS = ("id-token", "refresh-token")


def provider_token(target: ResolvedContext, provider: Provider) -> str:
    if provider.name != "oidc":
        raise InputError(
            f"{target.user_file}: kubectl has dropped the auth-provider {provider.name!r}; "
            "use your cloud's credential plugin"
        )
    document = yaml.safe_load(read_text(target.user_file))
    user = next(user for user in document["users"] if user.get("name") == target.context.user)
    stored = user["user"]["auth-provider"].get("config") or {}
    # Left without an authority, the package would not check the issuer's certificate at all.
    paths = ssl.get_default_verify_paths()
    config = {"idp-certificate-authority": paths.cafile or paths.openssl_cafile, **stored}
    try:
        _renew_if_expired(config)
    except Exception as error:  # Of many kinds, and their messages may quote tokens.
        raise ClusterError(
            f"context {target.name}: the OIDC token could not be renewed "
            f"({type(error).__name__}); sign in again"
        ) from None
    if any(config.get(name) != stored.get(name) for name in _TOKENS):
        # An issuer may honour a refresh token only once, so kubectl needs the new one too.
        stored.update({name: config[name] for name in _TOKENS})
        write_file(target.user_file, yaml.safe_dump(document, sort_keys=False))
    return str(config["id-token"])


def _renew_if_expired(config: dict[str, Any]) -> None:
    config.setdefault("client-secret", "")
    kubeconfig = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {}}],
        "users": [{"name": "only", "user": {"auth-provider": {"name": "oidc", "config": config}}}],
    }
    KubeConfigLoader(kubeconfig, "only").load_and_set(Configuration())
