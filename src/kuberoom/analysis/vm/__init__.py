"""Nodes that share a machine, and how to divide one among them."""
