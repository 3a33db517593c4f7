"""Fingerprints of content, and files that are saved whole or not at all."""
