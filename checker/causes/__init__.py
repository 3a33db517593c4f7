"""Finds the cause of an answer that did not pass. It changes what is said, and never what is earned."""
