"""Comparison of values. Nothing here reads a file, starts a kernel or prints.

Throughout, `given` is the student's value and `right` is the course's. A comparison returns None if they are the
same, and otherwise a Finding about the first and coarsest difference.
"""
