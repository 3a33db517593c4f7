"""One question across the class: identical answers together, and similar ones next to each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from checker.files import fingerprint
from checker.grade.result import AnswerResult
from checker.marking.marks import AnswerId
from checker.output.stored import CourseAnswer, GivenAnswer

MAX_COMPARED = 3000  # different answers; more stay in the order of their text


@dataclass(frozen=True)
class StudentAnswer:
    id: AnswerId
    result: AnswerResult  # before any mark
    given: GivenAnswer  # without its figures
    figures: Sequence[str]  # by their paths in the output folder


@dataclass(frozen=True)
class Group:
    """Identical answers."""

    token: str  # stands for it in an address
    members: Sequence[StudentAnswer]

    @property
    def is_to_be_read(self) -> bool:
        return self.members[0].result.status == "needs_review"


@dataclass
class Question:
    asked: CourseAnswer
    heading: str  # of its exercise
    answers: dict[str, StudentAnswer]  # by student

    @property
    def key(self) -> tuple[str, str]:
        return self.asked.exercise, self.asked.answer

    @cached_property
    def token(self) -> str:
        return fingerprint(*self.key)[:10]

    @property
    def label(self) -> str:
        return next(iter(self.answers.values())).result.called

    @cached_property
    def to_read(self) -> list[StudentAnswer]:
        return [answer for answer in self.answers.values() if answer.result.status == "needs_review"]

    @cached_property
    def groups(self) -> list[Group]:
        """Those to be read come first, then the wrong ones, each with the commonest first."""
        by_content: dict[str, list[StudentAnswer]] = defaultdict(list)
        for answer in self.answers.values():
            by_content[self._content_of(answer)].append(answer)
        groups = [Group(fingerprint(content)[:12], members) for content, members in sorted(by_content.items())]
        groups.sort(key=lambda group: (group.members[0].result.status == "passed", -len(group.members)))
        return _similar_together([g for g in groups if g.is_to_be_read]) + [g for g in groups if not g.is_to_be_read]

    def _content_of(self, answer: StudentAnswer) -> str:
        """In prose, spaces do not count. Letter case does, since x is not X."""
        text = answer.given.text.strip() if self.asked.is_code else " ".join(answer.given.text.split())
        figures = [path.rpartition("/")[2] for path in answer.figures]
        is_cut_or_judged = len(text) > 20_000 or answer.result.status != "needs_review"
        exact = [answer.given.digest, answer.result.diagnosis or ""] if is_cut_or_judged else []
        return "\n".join([text, answer.result.status, *figures, *exact])


def _similar_together(groups: list[Group]) -> list[Group]:
    """In the order of the leaves of a tree of clusters, by the words that the answers share."""
    if not 2 < len(groups) <= MAX_COMPARED:
        return groups
    from scipy.cluster import hierarchy
    from scipy.spatial import distance
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    words = TfidfVectorizer(token_pattern=r"\w+|\S").fit_transform(f". {g.members[0].given.text}" for g in groups)
    tree = hierarchy.linkage(distance.squareform(cosine_distances(words), checks=False), "average")
    return [groups[position] for position in hierarchy.leaves_list(tree)]
