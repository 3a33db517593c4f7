"""`check mark`: pages on this machine for marking by hand."""
