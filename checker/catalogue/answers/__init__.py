"""The kinds of answer. Each is one class in one file, and one line in kinds.py."""
