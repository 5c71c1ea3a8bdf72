"""Image files, ISO records and recorded bursts."""
