"""Where the money for the nodes goes."""
