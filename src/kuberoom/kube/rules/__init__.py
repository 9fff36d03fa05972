"""The formulas of the API server, the scheduler and the controllers."""
