from pathlib import Path

import pytest

from tests.support.command import kuberoom


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("[envelop]", "unknown key envelop; did you mean envelope?"),
        ('[jobs]\ndefault_duraton = "1m"', "did you mean jobs.default_duration?"),
        ('[jobs]\ndefault_duration = "soon"', "jobs.default_duration: 'soon' is not a duration"),
        ('[topology]\nvm_reserve = "1GB"', "topology.vm_reserve: '1GB' is not a quantity"),
        ("version = 2", "upgrade kuberoom"),
        ("[jobs", "not valid TOML"),
    ],
)
def test_wrong_settings_are_named(text, phrase):
    Path("kuberoom.toml").write_text(text)
    kuberoom("nodes", "--node", "cpu=1,memory=1Gi").assert_refused("kuberoom.toml", phrase)
