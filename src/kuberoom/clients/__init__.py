"""The programs and servers that we ask: Kubernetes, Prometheus, Helm, Docker."""
