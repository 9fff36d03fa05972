"""What may happen to a cluster, and what counts as getting through it."""
