"""A class's students, attempts, results and marks in one database, and the one function that gives a score."""
