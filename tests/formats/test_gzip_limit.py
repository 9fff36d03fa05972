import gzip
import random
from pathlib import Path

import pytest

from kuberoom.errors import InputError
from kuberoom.formats.files import read_chunks

MIB = 2**20


def read_size(content):
    Path("dump.json.gz").write_bytes(gzip.compress(content, compresslevel=6))
    return sum(map(len, read_chunks("dump.json.gz")))


def test_gzip_that_expands_like_no_real_dump_is_refused():
    with pytest.raises(
        InputError, match=r"dump\.json\.gz: the gzip data expands beyond .* 600 times"
    ):
        read_size(b'{"kind":"List","items":[' + b"[]," * 2 * MIB)


def test_up_to_4_mib_may_expand_by_any_ratio():
    assert read_size(b" " * 4 * MIB) == 4 * MIB


def test_more_than_that_is_read_at_a_ratio_under_the_limit():
    # One part in 256 cannot be compressed, so the ratio is under 256.
    block = random.Random(1).randbytes(MIB // 256).ljust(MIB)
    assert read_size(block * 65) == 65 * MIB
