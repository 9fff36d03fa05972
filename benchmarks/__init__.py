"""Speed and memory, each beside its baseline. See docs/background/performance.md."""
