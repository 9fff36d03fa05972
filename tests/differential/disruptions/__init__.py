"""Real drains and real zone failures, compared with `fit`."""
