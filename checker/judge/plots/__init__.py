"""Judges what a figure shows. These files load NumPy, apart from diagnoses.py, so import them only when needed."""
