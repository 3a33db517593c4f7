"""What must be known of a course to find a student's notebooks."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Outline:
    variables: Mapping[str, frozenset[str]]  # for each notebook of the course, the names that students are to set
    supplied: frozenset[str]  # the files and folders that the course puts beside each notebook, such as "data"
