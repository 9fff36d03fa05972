"""Nodes, pods and quotas at one moment."""
