import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.errors import InputError
from kuberoom.kube.rules.cron import parse_schedule


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ("*/20 * * * *", "minutes", {0, 20, 40}),
        ("45/5 * * * *", "minutes", {45, 50, 55}),
        ("0 1-7/3,23 * * *", "hours", {1, 4, 7, 23}),
        ("0 0 ? JAN-mar *", "months", {1, 2, 3}),
        ("0 0 * * sun,Fri", "weekdays", {0, 5}),
        ("@weekly", "weekdays", {0}),
        ("@every 1h30m", "every", 5400),
        ("0 0 1 * mon", "either_day", True),
        ("0 0 */2 * mon", "either_day", True),
        ("0 0 * * mon", "either_day", False),
        ("CRON_TZ=Asia/Tokyo 0 3 * * *", "zone", "Asia/Tokyo"),
    ],
)
def test_kubernetes_dialect(text, field, expected):
    assert getattr(parse_schedule(text), field) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "0 0 * * 7",
        "0 0 0 * * *",
        "60 * * * *",
        "*/0 * * * *",
        "5-1 * * * *",
        "0 0 L * *",
        "@every 1d",
        "@reboot",
    ],
)
def test_what_kubernetes_refuses(text):
    with pytest.raises(InputError):
        parse_schedule(text)


@given(
    st.lists(st.text("0123456789*/,-?+monja\u0661", min_size=1, max_size=5), min_size=5, max_size=5)
)
def test_any_text_is_refused_or_within_range(fields):
    with contextlib.suppress(InputError):
        schedule = parse_schedule(" ".join(fields))
        assert schedule.minutes <= set(range(60))
        assert schedule.weekdays <= set(range(7))
