"""Whether capacity still adds up when events coincide."""
