"""Addresses that the user gave, and how to show them without their secrets."""

import re

# After the colon comes a port, or else a password, which may hold a slash or an @.
_LOGIN = re.compile(
    r"(?i)^((?:\w+::)?(?:https?|oci)://)(?:[^/:@\[]*:(?!\d*(?:[/?#]|$))[^@]*@)?(?:[^/?]*@)?"
)


def is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def without_password(address: str) -> str:
    return _LOGIN.sub(r"\1", address)


def shown_address(address: str) -> str:
    """Without its query too, which may hold a signature."""
    return without_password(address).partition("?")[0]
