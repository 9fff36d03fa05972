"""Each kind of file that is read or written."""
