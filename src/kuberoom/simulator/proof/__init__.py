"""Proofs that no order of scheduling can succeed."""
