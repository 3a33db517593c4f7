"""What a rule for finding a cause is given."""

from dataclasses import dataclass

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Reading


@dataclass(frozen=True)
class Case:
    """An answer that did not pass."""

    answer: Answer
    expected: Expected
    finding: Finding  # what judging it found
    run: NotebookRun

    @property
    def reading(self) -> Reading | None:
        return self.answer.reading_in(self.run)

    @property
    def unset_variable(self) -> str | None:
        """The name that is absent or still a placeholder, if that is why the answer did not pass."""
        variable = self.finding.facts.get("variable")
        return str(variable) if variable and self.finding.diagnosis.status == "not_attempted" else None
