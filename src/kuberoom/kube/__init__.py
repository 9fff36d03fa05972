"""Kubernetes' own rules: defaulting, pod requests, allocatable, selectors, workloads."""
