"""Finds the cause of an answer that did not pass. It changes what is said, and never what is earned.

`rules` looks at one exercise, as part of judging it. `find` then looks at the whole notebook: it follows the `flow` of
data back to the `suspects`, and tries `without_running` and `search` on them. What it can say is in `table`.
"""
