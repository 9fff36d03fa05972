"""What each command shows, before it becomes terminal text or Markdown."""
