"""Verdicts to words and to the result that an audience may see."""
