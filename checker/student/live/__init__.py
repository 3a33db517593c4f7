"""`check(4)` in a running notebook."""
