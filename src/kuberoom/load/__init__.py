"""Gathering what a question needs: a cluster, a release, usage and reservations."""
