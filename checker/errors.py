"""The two ways in which a command stops without a verdict."""


class Unusable(Exception):
    """The command, the catalogue or a file cannot be used. Each argument is one problem, with its fix."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class Fault(Exception):
    """The checker failed. The student then has no score, which is never the same as a zero."""
