"""`check serve`: students hand in and get feedback, and a team marks."""
