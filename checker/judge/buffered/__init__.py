"""Shortcuts through large values, by NumPy. They only pass over what is sure, and leave the rest to the usual rules.

Import these where a value turns out to be in buffers, so that a small one never waits for NumPy to load.
"""
