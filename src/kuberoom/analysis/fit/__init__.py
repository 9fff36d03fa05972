"""Whether software schedules, upgrades and scales on a cluster."""
