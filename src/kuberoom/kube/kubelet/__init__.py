"""The kubelet's configuration, and the allocatable that follows from it."""
