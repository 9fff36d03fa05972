"""Usage history from Prometheus, or from a store with its API."""
