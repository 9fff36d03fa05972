"""The controllers that create, replace and remove pods."""
