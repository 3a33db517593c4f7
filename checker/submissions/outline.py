"""What must be known of a course to find a student's notebooks."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Outline:
    variables: Mapping[str, frozenset[str]]  # for each notebook of the course, the names that students are to set
    supplied: frozenset[str]  # the files and folders that the course puts beside each notebook, such as "data"
    # For a notebook that asks for no variable: how the Markdown cells of its starter begin.
    openings: Mapping[str, frozenset[str]] = field(default_factory=dict)
