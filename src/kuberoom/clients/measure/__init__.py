"""Measuring what nodes use outside their pods."""
