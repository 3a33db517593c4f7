"""Reads a solution notebook, and sets apart what nbgrader and otter keep in it: tests, points and settings."""
