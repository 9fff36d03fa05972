import pytest

from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.errors import InputError


def test_a_flag_wins_even_when_false_and_none_leaves_the_setting():
    stated = RightsizeSettings(policy="mine", memory_limits=True)
    laid = stated.with_flags(policy=None, memory_limits=False)
    assert (laid.policy, laid.memory_limits) == ("mine", False)


def test_a_flag_is_checked_like_a_setting():
    with pytest.raises(InputError, match="from 1m to 366d"):
        RightsizeSettings().with_flags(window=59)
