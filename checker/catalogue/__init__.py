"""exercises.yaml: its shape, its reading, and the folder around it."""
