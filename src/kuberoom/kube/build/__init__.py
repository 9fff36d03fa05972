"""From API objects to the model: snapshots, workloads and policies."""
