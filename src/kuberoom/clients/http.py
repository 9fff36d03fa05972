"""What every HTTP client here needs: trying again, and keeping credentials out of messages."""

import re
import time
from collections.abc import Callable, Iterable
from typing import TypeVar, cast

import tenacity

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
    backoff = tenacity.wait_exponential(FIRST_PAUSE) + tenacity.wait_random(0, FIRST_PAUSE / 4)
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(AttemptError),
        stop=lambda state: state.attempt_number >= min(most, _failure(state).attempts),
        wait=lambda state: min(max(backoff(state), _failure(state).pause), LONGEST_PAUSE),
        sleep=cast("Callable[[float], None]", wait),
        reraise=True,
    )
    try:
        return retrying(attempt)
    except AttemptError as failure:
        raise failure.error from None


def _failure(state: tenacity.RetryCallState) -> AttemptError:
    return cast("AttemptError", state.outcome and state.outcome.exception())


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """A gateway's error may echo the request. A very short secret is hidden only as a word."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        pattern = re.escape(secret)
        if len(secret) <= _LONGEST_WORD_LIKE_SECRET:
            pattern = rf"\b{pattern}\b"
        text = re.sub(pattern, "[hidden]", text)
    return text
