"""What can go wrong between us and an API server."""

from kuberoom.errors import KuberoomError


class ClusterError(KuberoomError):
    """The cluster gave no usable answer."""


class ApiError(ClusterError):
    """A reply with an error status. `reason` is the server's own words, and `body` its reply."""

    def __init__(self, message: str, status: int, reason: str, body: bytes) -> None:
        super().__init__(message)
        self.status, self.reason, self.body = status, reason, body


class ForbiddenError(ApiError):
    """403: this user may not do that."""


class NotFoundError(ApiError):
    """404: no such object, or the server has no such kind."""
