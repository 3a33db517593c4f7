"""What a student does: `check`, `check exercise`, `check watch`, `check hint`, `check doctor`, and `check(4)`."""
