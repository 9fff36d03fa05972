"""What every HTTP client here needs: trying again, and keeping credentials out of messages."""

import random
import re
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from kuberoom.errors import KuberoomError

Result = TypeVar("Result")

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 15
_LONGEST_WORD_LIKE_SECRET = 4


class AttemptError(Exception):
    """One attempt failed with `error`. `attempts` in all are worth making, `pause` s apart."""

    def __init__(self, error: KuberoomError, attempts: int, pause: float = 0) -> None:
        self.error, self.attempts, self.pause = error, attempts, pause


def with_retries(
    attempt: Callable[[], Result], most: int, wait: Callable[[float], object] = time.sleep
) -> Result:
    """Repeat after each AttemptError, with a pause that doubles, and raise the last one's error."""
    made = 0
    while True:
        try:
            return attempt()
        except AttemptError as failure:
            made += 1
            if made >= min(most, failure.attempts):
                raise failure.error from None
            backoff = FIRST_PAUSE * 2 ** (made - 1) * random.uniform(1, 1.25)
            wait(min(max(backoff, failure.pause), LONGEST_PAUSE))


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """A gateway's error may echo the request. A very short secret is hidden only as a word."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        pattern = re.escape(secret)
        if len(secret) <= _LONGEST_WORD_LIKE_SECRET:
            pattern = rf"\b{pattern}\b"
        text = re.sub(pattern, "[hidden]", text)
    return text
