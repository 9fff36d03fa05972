"""An address is shown without its secrets."""

import pytest

from kuberoom.clients.addresses import shown_address


@pytest.mark.parametrize(
    "login",
    ["", "token@", "me:secret@", "me:se@cret@", "me:se/cret@", "me:se?cret@", "me@x:secret@"],
)
@pytest.mark.parametrize("scheme", ["https://", "HTTP://", "oci://", "git::https://"])
@pytest.mark.parametrize("rest", ["a.test", "a.test:8443/x@sha256:1", "[::1]:80/x@y"])
def test_only_the_login_and_the_query_are_left_out(scheme, login, rest):
    assert shown_address(f"{scheme}{login}{rest}?sig=a@b") == scheme + rest
