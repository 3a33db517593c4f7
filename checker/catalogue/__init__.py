"""exercises.yaml: its shape, how it is read and checked, and the course folder around it."""
