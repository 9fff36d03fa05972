"""Requests from measured usage."""
