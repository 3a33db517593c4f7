"""Runs a Job in a kernel, within its limits, and returns an Observation. Nothing here knows a right answer."""
