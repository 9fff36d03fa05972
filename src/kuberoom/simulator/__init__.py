"""A cluster that can be changed, with its scheduler and controllers."""
