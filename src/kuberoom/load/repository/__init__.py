"""Rendering what a repository installs: charts, overlays, and the apps of Flux and Argo CD."""
