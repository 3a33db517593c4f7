"""Finds pairs of students with unusual work in common. That is evidence for a teacher, and never a verdict."""
