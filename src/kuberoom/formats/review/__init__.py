"""A review's folder, and the evidence in it."""
