import pytest

from kuberoom.clients.http import AttemptError, with_retries, without_secrets
from kuberoom.errors import KuberoomError


@pytest.mark.parametrize(
    ("most", "worth", "asked", "pauses"),
    [(4, 9, 0, [0.1, 0.2, 0.4]), (9, 2, 0, [0.1]), (9, 1, 0, []), (2, 2, 3, [3]), (2, 2, 99, [15])],
)
def test_pauses_double_and_the_lower_limit_on_attempts_holds(most, worth, asked, pauses):
    def attempt():
        raise AttemptError(KuberoomError("down"), worth, asked)

    waited = []
    with pytest.raises(KuberoomError, match="down"):
        with_retries(attempt, most, waited.append)
    assert all(least <= pause <= 1.25 * least for least, pause in zip(pauses, waited, strict=True))


def test_the_longest_secret_goes_first_and_a_short_one_only_as_a_word():
    text = "sent s3cret.more and s3cret as ad, a bad header"
    hidden = without_secrets(text, ["s3cret", "", "s3cret.more", "ad"])
    assert hidden == "sent [hidden] and [hidden] as [hidden], a bad header"
