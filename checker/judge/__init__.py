"""Judges what a run showed against the right values. Nothing here reads a file, starts a kernel or prints.

Throughout, `given` is the student's value and `right` is the course's. Begin at compare.py.
"""
