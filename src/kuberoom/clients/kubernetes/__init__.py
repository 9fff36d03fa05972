"""The only way to a cluster's API server."""

from kuberoom.clients.kubernetes.connection import Connection, connect
from kuberoom.clients.kubernetes.errors import ApiError, ClusterError, ForbiddenError, NotFoundError

__all__ = ["ApiError", "ClusterError", "Connection", "ForbiddenError", "NotFoundError", "connect"]
