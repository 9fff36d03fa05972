"""Run the command line in this process, as a user would."""

import contextlib
import io
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from kuberoom.cli.main import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"exit {self.code} with no result: {self.err}"
        return json.loads(self.out)

    @property
    def codes(self):
        return [finding["code"] for finding in self.json["findings"]]

    def finding(self, code):
        assert code in self.codes
        return self.json["findings"][self.codes.index(code)]

    def assert_refused(self, *phrases):
        """Exit 2 with no result, and one message that holds each phrase."""
        assert (self.code, self.out) == (2, ""), self.err
        for phrase in phrases:
            assert phrase in self.err


def kuberoom(*arguments, stdin=b""):
    """An internal error is raised here, with its traceback."""
    given = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "stdin", given),
        mock.patch.dict(os.environ, KUBEROOM_DEBUG="1"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return Run(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def kuberoom_json(*arguments, stdin=b""):
    return kuberoom(*arguments, "-o", "json", stdin=stdin)


def settings(text):
    """Write the kuberoom.toml that commands will find."""
    Path("kuberoom.toml").write_text(text)
