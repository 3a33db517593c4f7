"""Making, proving and releasing a course."""
