"""The fields of API objects that we read."""
