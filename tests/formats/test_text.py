from pathlib import Path

import pytest

from kuberoom.errors import InputError
from kuberoom.formats.files import read_text
from kuberoom.formats.text import as_utf8, decode, encode_like

TEXT = "name: caf\u00e9 \U0001f600\r\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "marked"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_is_read_and_written_back_in_its_own_encoding(mark, encoding):
    content = (mark + TEXT).encode(encoding)
    assert decode(content) == TEXT
    assert encode_like(content, TEXT + "x") == (mark + TEXT + "x").encode(encoding)
    pieces = [content[:5], *(bytes([byte]) for byte in content[5:])]
    assert b"".join(as_utf8(iter(pieces))) == TEXT.encode()


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_bytes_that_are_not_utf8_survive_an_edit(mark):
    content = mark + b"# " + bytes(range(128, 256))
    assert encode_like(content, decode(content)) == content


@pytest.mark.parametrize("tail", [b"x", b"\xe9", b"\x00\xd8", b"\x80\xd8"])
def test_damaged_utf16_is_an_error(tail):
    Path("a.yaml").write_bytes("a: b\n".encode("utf-16") + tail)
    with pytest.raises(InputError, match=r"a\.yaml.*(?i:utf)"):
        read_text("a.yaml")
