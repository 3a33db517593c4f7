"""The student's working loop."""
