"""The class's answers to one question, in the order of marking: identical ones together, and similar ones in a row."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select

from checker.files import fingerprint
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.book import Gradebook
from checker.gradebook.marks import AppliedMark, mark_on, not_graded
from checker.gradebook.rubric import Rubric
from checker.gradebook.tables import Mark, Result, SavedResult, Student
from checker.judge.verdict import AnswerId
from checker.notebooks.pictures import links_to_a_file

MAX_COMPARED = 3000  # different answers; more stay in the order of their text
_UNMARKED = (None, None, "")


@dataclass(frozen=True, eq=False)
class StudentAnswer:
    result: Result
    mark: AppliedMark

    @property
    def is_open(self) -> bool:
        """Whether the teacher has yet to mark it, or to confirm its mark."""
        return bool(self.mark.flag) or (self.mark.points is None and self.result.is_to_read)

    @property
    def content_of_mark(self) -> tuple[object, ...]:
        row = self.mark.row
        return (None if row.items is None else tuple(row.items), row.points, row.comment) if row else _UNMARKED

    @property
    def has_own_mark(self) -> bool:
        return bool(self.mark.row and self.mark.row.is_individual)


@dataclass(frozen=True)
class Group:
    """Identical answers, or one of them that the teacher has picked out."""

    token: str  # stands for it in an address
    members: Sequence[StudentAnswer]
    is_individual: bool = False

    @cached_property
    def together(self) -> list[StudentAnswer]:
        """Those that a new mark is for: the ones that have the group's usual mark, and then those that have none."""
        free = [answer for answer in self.members if not answer.has_own_mark]
        if self.is_individual or not free:
            return [self.members[0]]
        unmarked = [answer for answer in free if answer.content_of_mark == _UNMARKED]
        counts = Counter(answer.content_of_mark for answer in free if answer.content_of_mark != _UNMARKED)
        usual = counts.most_common(1)[0][0] if counts else None
        return [answer for answer in free if answer.content_of_mark == usual] + unmarked

    @property
    def apart(self) -> list[StudentAnswer]:
        together = set(self.together)
        return [answer for answer in self.members if answer not in together]

    @cached_property
    def state(self) -> str:
        """A change must bring this back, to show that it was made on the answers and the marks that are there now."""
        shown = [
            (each.result.fingerprint, each.mark.points, each.mark.comment, each.mark.flag) for each in self.members
        ]
        return fingerprint(ascii(shown))[:12]


class ClassAnswers:
    """What each of these students gave for one of the assignment's answers, with its mark."""

    def __init__(self, book: Gradebook, asked: AskedAnswer, students: Sequence[Student]) -> None:
        self.asked = asked
        self.rubric = book.rubrics()[asked.id]
        counting = (
            SavedResult.exercise == asked.exercise,
            SavedResult.answer == asked.name,
            SavedResult.standing == "counts",
        )
        results = {result.student_id: result for result in book.results(*counting)}
        marks = book.marks(Mark.exercise == asked.exercise, Mark.answer == asked.name)
        self.by_student: dict[int, StudentAnswer] = {}
        for student in students:
            result = results.get(student.id) or not_graded(student.id, asked)
            mark = mark_on(result, marks.get((student.id, asked.id), ()), self.rubric)
            self.by_student[student.id] = StudentAnswer(result, mark)

    @cached_property
    def groups(self) -> list[Group]:
        """Those to be read come first, then the wrong ones, each with the commonest first."""
        by_content: dict[str, list[StudentAnswer]] = defaultdict(list)
        for answer in self.by_student.values():
            by_content[self._content_of(answer.result)].append(answer)
        groups = [Group(fingerprint(content)[:12], members) for content, members in sorted(by_content.items())]
        groups.sort(key=lambda group: (group.members[0].result.status == "passed", -len(group.members)))
        to_read = [group for group in groups if group.members[0].result.status == "needs_review"]
        order = _similar_together(tuple(group.members[0].result.given.text for group in to_read))
        return [to_read[position] for position in order] + [
            g for g in groups if g.members[0].result.status != "needs_review"
        ]

    def _content_of(self, result: Result) -> str:
        """What identical answers share. In prose, spaces do not count. Letter case does, since x is not X."""
        text = result.given.text.strip() if self.asked.is_code else " ".join(result.given.text.split())
        is_cut_or_judged = len(text) > 20_000 or result.status != "needs_review"
        exact = [result.fingerprint, result.verdict.diagnosis or ""] if is_cut_or_judged else []
        if links_to_a_file(text):  # each student's is another
            exact.append(str(result.student_id))
        return "\n".join([text, result.status, *result.given.figures, *exact])


@functools.lru_cache(maxsize=16)
def _similar_together(texts: tuple[str, ...]) -> Sequence[int]:
    """The positions of the texts, in the order of the leaves of a tree of clusters by the words that they share."""
    if not 2 < len(texts) <= MAX_COMPARED:
        return range(len(texts))
    from scipy.cluster import hierarchy
    from scipy.spatial import distance
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    words = TfidfVectorizer(token_pattern=r"\w+|\S").fit_transform(f". {text}" for text in texts)
    tree = hierarchy.linkage(distance.squareform(cosine_distances(words), checks=False), "average")
    return tuple(hierarchy.leaves_list(tree))


def load_libraries() -> None:
    """Load what the ordering needs, so that the teacher's first key does not wait for it."""
    _similar_together(("a", "b", "c"))


def left_to_mark(book: Gradebook, rubrics: Mapping[AnswerId, Rubric]) -> dict[AnswerId, tuple[int, int]]:
    """For each question that has answers to read or marks: how many are open, and how many there are."""
    marks = book.marks()
    on_it = (
        Mark.student_id == SavedResult.student_id,
        Mark.exercise == SavedResult.exercise,
        Mark.answer == SavedResult.answer,
    )
    is_to_read = (SavedResult.status == "needs_review") & SavedResult.group_id.is_(None)
    concerned = is_to_read | select(Mark.id).where(*on_it).exists()
    is_open: dict[AnswerId, list[bool]] = {id: [] for id in rubrics}
    for result in book.results(SavedResult.standing == "counts", concerned):
        mark = mark_on(result, marks.get((result.student_id, result.answer_id), ()), rubrics[result.answer_id])
        is_open[result.answer_id].append(StudentAnswer(result, mark).is_open)
    return {id: (sum(each), len(each)) for id, each in is_open.items() if each}
