"""The data that passes from running to judging to feedback."""
