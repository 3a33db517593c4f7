"""The class's different answers to one question, in the order of marking."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import func, select

from checker.files import fingerprint
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import GroupMarks, group_marks, holds_someone
from checker.gradebook.marks import AppliedMark, is_about, mark_on, not_graded
from checker.gradebook.rubric import Rubric, rubric_for
from checker.gradebook.tables import Mark, Result, SavedResult
from checker.judge.verdict import AnswerId
from checker.notebooks.pictures import links_to_a_file

MAX_COMPARED = 3000  # different answers; more stay in the order of their text
TOKEN_LENGTH = 16
UNMARKED = (None, None, "")


def content_of_mark(mark: Mark | None) -> tuple[object, ...]:
    return (None if mark.items is None else tuple(sorted(mark.items)), mark.points, mark.comment) if mark else UNMARKED


def content_of(result: Result, asked: AskedAnswer) -> str:
    """A token that identical answers share. In prose, spaces do not count. Letter case does, since x is not X."""
    text = result.given.text.strip() if asked.is_code else " ".join(result.given.text.split())
    is_cut_or_judged = bool(result.given.whole_text) or len(text) > 20_000 or result.status != "needs_review"
    exact = [result.fingerprint, result.verdict.diagnosis or ""] if is_cut_or_judged else []
    if links_to_a_file(text):  # each student's is another
        exact.append(str(result.student_id))
    return _token_of(text, result.status, *result.given.figures, *exact)


@functools.lru_cache(maxsize=64)  # most of a class gives one of a few values
def _token_of(*content: str) -> str:
    return fingerprint(*content)[:TOKEN_LENGTH]


class StudentAnswer(NamedTuple):
    result: Result
    content: str
    mark: AppliedMark  # their own
    history: Sequence[Mark]

    @property
    def is_open(self) -> bool:
        """Whether the teacher has yet to mark it, or to confirm its mark."""
        return bool(self.mark.flag) or (self.mark.points is None and self.result.is_to_read)


class KeptAnswers:
    """The class's answers to one question. A row is read once, since what a page needs of it never changes."""

    def __init__(self, id: AnswerId) -> None:
        self._exercise, self._answer = id
        self._results: dict[int, Result] = {}
        self._marks: dict[int, Mark] = {}
        self._answers: dict[int, StudentAnswer] = {}  # by student
        self._rubric = Rubric()

    def read(self, book: Gradebook, asked: AskedAnswer, rubric: Rubric, ids: Sequence[int]) -> dict[int, StudentAnswer]:
        """The answers of these students. Only those with another result or mark are made again."""
        results, marks = self._read_results(book), self._read_marks(book)
        before = self._answers if rubric == self._rubric else {}
        self._answers, self._rubric = {}, rubric
        for id in ids:
            result, history = results.get(id) or not_graded(id, asked), marks.get(id, [])
            answer = before.get(id)
            if answer is None or answer.result is not result or answer.history != history:
                answer = StudentAnswer(result, content_of(result, asked), mark_on(result, history, rubric), history)
            self._answers[id] = answer
        return self._answers

    def _read_results(self, book: Gradebook) -> dict[int, Result]:
        """Those that count, by student."""
        on_it = SavedResult.exercise == self._exercise, SavedResult.answer == self._answer
        ids = book.ids(select(SavedResult.id).where(*on_it, SavedResult.standing == "counts"))
        if unread := set(ids) - self._results.keys():
            self._results |= {result.id: result for result in book.results(SavedResult.id.in_(unread))}
        return {self._results[id].student_id: self._results[id] for id in ids}

    def _read_marks(self, book: Gradebook) -> dict[int | None, list[Mark]]:
        """Each student's latest mark on each thing that they gave, the oldest first."""
        on_it = Mark.exercise == self._exercise, Mark.answer == self._answer, ~Mark.is_undone
        ids = book.ids(select(func.max(Mark.id)).where(*on_it).group_by(Mark.student_id, Mark.fingerprint, Mark.work))
        if unread := set(ids) - self._marks.keys():
            for mark in book.rows(Mark, Mark.id.in_(unread)):
                book.session.expunge(mark)  # or a rollback would empty it
                self._marks[mark.id] = mark
        self._marks = {id: self._marks[id] for id in ids}
        found = defaultdict(list)
        for mark in self._marks.values():
            found[mark.student_id].append(mark)
        return found


class SameAnswers(NamedTuple):
    """What the teacher marks at once: identical answers, a group of equal values, or one student's answer."""

    token: str  # stands for it in an address
    together: Sequence[StudentAnswer]  # those that its mark is for
    apart: Sequence[StudentAnswer] = ()  # the same answer, with a mark of its own
    group_id: str | None = None
    group_mark: AppliedMark | None = None
    is_waiting: bool = False  # grades wait for a decision on the group
    is_alone: bool = False  # the teacher has picked it out

    @property
    def first(self) -> StudentAnswer:
        return (self.together or self.apart)[0]

    @property
    def size(self) -> int:
        return len(self.together) + len(self.apart)

    @property
    def mark(self) -> AppliedMark:
        return self.group_mark or self.first.mark

    @property
    def is_open(self) -> bool:
        return self.is_waiting if self.group_id else any(answer.is_open for answer in self.together)

    @property
    def flag(self) -> str:
        marks = [self.mark] if self.group_id else [answer.mark for answer in self.together]
        return next((mark.flag for mark in marks if mark.flag), "")


class ClassAnswers:
    """What each of these students gave for one of the assignment's answers, with its mark."""

    def __init__(self, book: Gradebook, asked: AskedAnswer, students: Sequence[int], kept: KeptAnswers) -> None:
        self._book, self.asked = book, asked
        self.rubric = rubric_for(asked, book.saved_rubrics().get(asked.id))
        self.by_student = kept.read(book, asked, self.rubric, students)

    @cached_property
    def decided(self) -> GroupMarks:
        return group_marks(self._book)

    @cached_property
    def different(self) -> list[SameAnswers]:
        """Those to be read come first, with similar ones in a row. Then the wrong ones, the commonest first."""
        identical: dict[str, list[StudentAnswer]] = defaultdict(list)
        equal: dict[str, list[StudentAnswer]] = defaultdict(list)
        for answer in self.by_student.values():
            (equal[answer.result.group_id] if answer.result.group_id else identical[answer.content]).append(answer)
        found = [*map(_identical, identical.values()), *(self._group(id, members) for id, members in equal.items())]
        found.sort(key=lambda same: (same.first.result.status == "passed", -same.size, same.token))
        to_read = [same for same in found if same.first.result.is_to_read]
        order = _similar_together(tuple(same.first.result.given.text for same in to_read))
        return [to_read[position] for position in order] + [same for same in found if not same.first.result.is_to_read]

    def _group(self, id: str, members: Sequence[StudentAnswer]) -> SameAnswers:
        apart = [answer for answer in members if answer.mark.points is not None]
        together = [answer for answer in members if answer.mark.points is None]
        is_waiting = id in self.decided.waiting and (bool(together) or holds_someone(self._book, id, self.decided))
        return SameAnswers(
            id[:TOKEN_LENGTH], together, apart, id, self.decided.marks.get(id, AppliedMark()), is_waiting
        )

    def alone(self, student_id: int) -> SameAnswers:
        return SameAnswers(f"student-{student_id}", [self.by_student[student_id]], is_alone=True)

    def position_of(self, student_id: int) -> int:
        """Where the student's answer is among the different ones."""
        result, content, *_ = self.by_student[student_id]
        return [same.token for same in self.different].index((result.group_id or content)[:TOKEN_LENGTH])

    def find(self, token: str) -> SameAnswers | None:
        id = token.removeprefix("student-")
        if id != token and id.isdecimal() and int(id) in self.by_student:
            return self.alone(int(id))
        return next((same for same in self.different if same.token == token), None)

    def open_from(self, position: int) -> list[SameAnswers]:
        """All that waits for the teacher, from this position on and then from the start."""
        found = []
        for same in [*self.different[position:], *self.different[:position]]:
            found += [same] if same.is_open else []
            found += [self.alone(answer.result.student_id) for answer in same.apart if answer.is_open]
        return found


def _identical(members: Sequence[StudentAnswer]) -> SameAnswers:
    """A new mark is for those who have the usual one, and for those who have none."""
    token = members[0].content
    if len(members) == 1:
        return SameAnswers(token, members)
    free = [answer for answer in members if not (answer.mark.row and answer.mark.row.is_individual)]
    # A mark that was given to an earlier answer is its student's own affair.
    free = [answer for answer in free if not answer.mark.row or is_about(answer.mark.row, answer.result)] or free
    marks = [(answer, content_of_mark(answer.mark.row)) for answer in free]
    usual = [mark for mark, _ in Counter(mark for _, mark in marks if mark != UNMARKED).most_common(1)]
    together = [answer for wanted in (*usual, UNMARKED) for answer, mark in marks if mark == wanted] or [members[0]]
    ids = {answer.result.student_id for answer in together}
    return SameAnswers(token, together, [answer for answer in members if answer.result.student_id not in ids])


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
    return tuple(hierarchy.leaves_list(tree).tolist())


def load_libraries() -> None:
    """Load what the ordering needs, so that the teacher's first key does not wait for it."""
    _similar_together(("a", "b", "c"))
