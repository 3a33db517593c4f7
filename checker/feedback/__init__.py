"""Turns verdicts into words, and into the result that every report is made from."""
