"""The errors that reach users as one message and exit code 2."""

from typing import Self


class KuberoomError(Exception):
    """No result can be given. The message names the place and the cause."""

    _cause = ""

    @classmethod
    def at(cls, place: str, cause: str) -> Self:
        error = cls(f"{place}: {cause}")
        error._cause = cause
        return error

    def without_place(self) -> str:
        """For a caller that names the place itself. All of the message, unless made by `at`."""
        return self._cause or str(self)


class InputError(KuberoomError, ValueError):
    """A file, flag or setting is wrong."""
