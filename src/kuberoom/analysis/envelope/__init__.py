"""The largest job that fits, and the figures that installers carry."""
