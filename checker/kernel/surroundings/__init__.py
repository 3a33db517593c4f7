"""Lets a notebook run here as it did where it was written, without opening the sandbox any further.

A path or an address that names one of the course's files gives that file. What the notebook writes stays in its
folder. Nothing is installed. All of this is a convenience and no guard, since the notebook can undo it.
"""
