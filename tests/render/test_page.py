import pytest

from kuberoom.render.page import Bar


@pytest.mark.parametrize(
    ("used", "total", "shown"),
    [(29, 100, "29%"), (999, 1000, "99%"), (5, 5, "100%"), (1001, 1000, "101%"), (1, 0, "-")],
)
def test_a_percentage_is_rounded_down_and_is_100_only_when_exactly_full(used, total, shown):
    assert Bar(used, total).percent == shown
