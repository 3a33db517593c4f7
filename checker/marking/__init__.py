"""Marks that a teacher gives by hand."""
