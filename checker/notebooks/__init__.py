"""Notebooks as files and as text: finding and reading them, and what their code says without being run."""
