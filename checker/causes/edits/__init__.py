"""Small edits to a student's code. They come from general tables and from that code, and never from the solution."""
