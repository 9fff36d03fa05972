"""Why pods are Pending, or are not being created."""
