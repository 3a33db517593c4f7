"""An author's commands: `check new`, `build`, `validate` and `release`."""
