"""`check new --from`: makes a course of another tool's assignment, or of a solution notebook."""
