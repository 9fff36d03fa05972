"""One question to a package, each with its settings and its report."""
