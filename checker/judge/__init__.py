"""Observation and key in, verdicts out. No input or output happens here."""
