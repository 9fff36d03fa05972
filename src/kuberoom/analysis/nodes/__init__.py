"""What each node has, and what is requested on it."""
