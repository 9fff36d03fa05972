"""The default scheduler's filters, scoring and preemption."""
