"""Learning management systems: their downloads, their gradebooks, and Gradescope."""
