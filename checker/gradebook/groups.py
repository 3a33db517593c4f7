"""Equal answers that did not pass, which the teacher decides once, and the values with which a class disputes the key.

A group's mark is a `Mark` without a student, so it has the same history, flags and rows in the sheet as any other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sqlalchemy import func, select

from checker.files import fingerprint
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.book import Gradebook
from checker.gradebook.marks import ROUNDING, AppliedMark, mark_on
from checker.gradebook.rubric import Rubric, rubric_for
from checker.gradebook.tables import TYPED_IN, Group, Mark, Result, Run, SavedResult, SheetRow
from checker.judge.verdict import AnswerId
from checker.values.show import plural

MIN_AGREEING = 3
_COUNTS = SavedResult.standing == "counts"
_IS_IN_A_GROUP = SavedResult.group_id > ""  # unlike "is not null", this makes SQLite use the index
_WAITS = "These students' grades wait for you. Give the group points, or 0 if its answer is wrong."
_MAY_CHANGE = "Your teacher will look at this answer, so its points may change."
_WHY_TYPED_IN_LOST = "This answer seems to be typed in. Compute it from the data."


class GivenValue(NamedTuple):
    """What an answer that did not pass needs in order to join its group."""

    exact: str  # with `sums`, its signature
    sums: tuple[float, ...] = (0,)
    text: str = ""
    key_text: str = ""
    is_foreseen: bool = False
    source: AnswerId | None = None  # the earlier wrong answer that it comes from
    is_right_step: bool = False  # mending that one would mend this too
    lists: tuple[str, ...] = ()  # as in Given
    waits: bool = False  # the checker has left it to the teacher


def join_groups(book: Gradebook, results: Sequence[Result], values: Mapping[AnswerId, GivenValue | None]) -> None:
    """Give the results of one attempt their groups, and start those that are new."""
    groups = {}
    for result in results:
        is_typed_in = result.status == "needs_review" and result.verdict.typed_in
        if value := GivenValue(TYPED_IN) if is_typed_in else values[result.answer_id]:
            result.group_id = groups[result.answer_id] = _group_for(book, result.answer_id, value).id
    for result in results:
        if (value := values[result.answer_id]) and value.source in groups:
            result.source_id, result.is_right_step = groups[value.source], value.is_right_step


def _group_for(book: Gradebook, id: AnswerId, value: GivenValue) -> Group:
    exercise, answer = id
    first_sum = value.sums[0]
    on_it = Group.exercise == exercise, Group.answer == answer, Group.exact == value.exact
    near = book.rows(Group, *on_it, Group.first_sum.between(first_sum - 1, first_sum + 1))
    group = next(
        (each for each in near if all(abs(a - b) <= 1 for a, b in zip(each.sums, value.sums, strict=True))), None
    )
    if group is None:
        group = Group(
            id=fingerprint(*id, value.exact, ascii(value.sums)),
            exercise=exercise,
            answer=answer,
            exact=value.exact,
            sums=list(value.sums),
            first_sum=first_sum,
            text=value.text,
        )
        book.session.add(group)
    # The course may have changed, and with it the part of a long value that is shown.
    group.text, group.key_text, group.is_foreseen = value.text, value.key_text, value.is_foreseen
    return group


# What the teacher has decided


def as_row(group: Group, asked: AskedAnswer) -> SheetRow:
    """The group in the form that `mark_on` and `new_mark` take."""
    return SheetRow(
        student_id=None,
        exercise=group.exercise,
        answer=group.answer,
        fingerprint=group.id,
        work=group.id,
        max_points=asked.points,
        ref="",
    )


@dataclass
class GroupMarks:
    """What the groups mean for scores. Each is named by its id."""

    marks: dict[str | None, AppliedMark] = field(default_factory=dict)
    accepted: set[str | None] = field(default_factory=set)  # those with full points
    waiting: set[str | None] = field(default_factory=set)  # for a decision, or for a flag to be settled
    right_step_from: dict[str | None, str] = field(default_factory=dict)

    def mark_for(self, result: Result) -> AppliedMark:
        """What the result gets through its group. Where that is no more than it has, its verdict stands."""
        mark = self.marks.get(result.group_id, AppliedMark())
        if mark.flag:
            return AppliedMark()
        if mark.points is None:
            source = self.right_step_from.get(result.group_id)
            has_followed = source == result.source_id and source in self.accepted
            return AppliedMark(None, result.verdict.max_score if has_followed else None, mark.comment)
        if result.status == "needs_review":
            is_lost = result.verdict.typed_in and result.group_id not in self.accepted
            reason = _WHY_TYPED_IN_LOST if is_lost and not (mark.row and mark.row.comment) else ""
            return AppliedMark(None, mark.points, f"{mark.comment}\n{reason}".strip())
        is_more = mark.points > (result.verdict.score or 0)
        return AppliedMark(None, mark.points if is_more else None, mark.comment)

    def holding(self, result: Result) -> str | None:
        """The group for whose decision the result waits: the one that it comes from, or else its own."""
        is_decided = self.marks.get(result.group_id, AppliedMark()).points is not None
        if result.source_id in self.waiting and not is_decided:
            return result.source_id
        return result.group_id if result.group_id in self.waiting else None

    def as_it_stands(self, result: Result) -> Result:
        """The result with a word on what the teacher has yet to decide, and without a claim that they overruled."""
        if result.status != "wrong" or result.group_id is None:
            return result
        verdict = result.verdict
        if self.holding(result):
            changes = {"undecided": True, "message": f"{verdict.message} {_MAY_CHANGE}"}
        elif result.source_id in self.accepted:
            changes = {"follows_from": None, "message": f"Not yet: {verdict.called} is not right."}
        else:
            return result
        return replace(result, verdict=verdict.model_copy(update=changes))


def group_marks(book: Gradebook) -> GroupMarks:
    found, history, rubrics = GroupMarks(), book.marks(Mark.student_id.is_(None)), book.saved_rubrics()
    is_marked = Group.id.in_(select(Mark.fingerprint).where(Mark.student_id.is_(None)))
    matters = is_marked | Group.is_disputed | (Group.exact == TYPED_IN) | Group.right_step_from.is_not(None)
    for group in book.rows(Group, matters):
        if (asked := book.assignment.answers.get(group.answer_id)) is None:
            continue
        rubric = rubric_for(asked, rubrics.get(asked.id))
        mark = found.marks[group.id] = mark_on(as_row(group, asked), history.get((group.id, asked.id), ()), rubric)
        needs_points = asked.points > 0 and (group.is_disputed or group.is_typed_in)
        if mark.flag or (needs_points and mark.points is None):
            found.waiting.add(group.id)
        elif mark.points is not None and mark.points >= asked.points - ROUNDING:
            found.accepted.add(group.id)
        if group.right_step_from:
            found.right_step_from[group.id] = group.right_step_from
    return found


# Which values dispute the key


class Turnout(NamedTuple):
    """How many students attempted an answer, and how many of them have the key's value."""

    attempted: int = 0
    passed: int = 0


def is_much_of_the_class(agreeing: int, turnout: Turnout) -> bool:
    """A third of those who attempted the answer, or a tenth if they are more than those who have the key's value.

    A diagnosis makes no difference. It says how a value differs from the key's, and not which of the two is right.
    """
    one_in = 10 if agreeing > turnout.passed else 3
    return agreeing >= MIN_AGREEING and agreeing * one_in >= turnout.attempted


def find_disputes(book: Gradebook, after_decisions: bool = False) -> None:
    """Bring the groups up to date with the class's results and the teacher's decisions.

    A group needs a decision if the checker has left its answers open, or if much of the class gives its value.
    Answers that come from an earlier wrong one say nothing about their own key. But once the earlier value is accepted,
    the key cannot judge them. So if their step is not known to be right, a value that a third of them give is disputed.
    That is all that can change `after_decisions` on groups, so without such answers there is then nothing to do.
    """
    decided = select(Mark.fingerprint).where(Mark.student_id.is_(None))
    if after_decisions and not book.session.scalar(select(SavedResult.id).where(SavedResult.source_id.in_(decided))):
        return
    accepted, turnouts = group_marks(book).accepted, _turnouts(book)
    columns = SavedResult.group_id, SavedResult.source_id, SavedResult.exercise, SavedResult.answer
    query = select(*columns, func.count(), func.count().filter(SavedResult.is_right_step))
    query = query.where(_COUNTS, _IS_IN_A_GROUP).group_by(*columns).order_by(*columns)
    rows: Sequence[Any] = book.session.execute(query).all()
    sizes: Counter[str] = Counter()
    right_step_from: dict[str, str] = {}
    for id, source, _, _, count, right_steps in rows:
        sizes[id] += count
        if right_steps:
            right_step_from.setdefault(id, source)
    disputed = set()
    left_open = select(SavedResult.group_id).where(_COUNTS, _IS_IN_A_GROUP, SavedResult.status == "needs_review")
    waiting = set(book.session.scalars(left_open))
    for id, source, exercise, answer, count, _ in rows:
        is_unjudged = source in accepted and source != right_step_from.get(id) and count * 3 >= sizes[source]
        if is_unjudged or (source is None and is_much_of_the_class(count, turnouts[exercise, answer])):
            disputed.add(id)

    changed = []
    concerned = Group.id.in_({*disputed, *waiting, *right_step_from})
    for group in book.rows(Group, concerned | Group.is_disputed | Group.right_step_from.is_not(None)):
        now = group.id in waiting or (group.id in disputed and not group.is_foreseen), right_step_from.get(group.id)
        if now != (group.is_disputed, group.right_step_from):
            group.is_disputed, group.right_step_from = now
            changed.append(group.id)
    book.outdate_groups(changed)


def _turnouts(book: Gradebook) -> dict[AnswerId, Turnout]:
    """An answer that seems typed in has the key's value too."""
    columns = SavedResult.exercise, SavedResult.answer
    typed_in = select(Group.id).where(Group.exact == TYPED_IN)
    has_the_keys = func.count().filter((SavedResult.status == "passed") | SavedResult.group_id.in_(typed_in))
    query = select(*columns, func.count(), has_the_keys).where(
        _COUNTS, SavedResult.status.not_in(("not_attempted", "fault"))
    )
    rows = book.session.execute(query.group_by(*columns))
    return {(exercise, answer): Turnout(*counts) for exercise, answer, *counts in rows}


# The groups as the teacher sees them


@dataclass(frozen=True)
class ShownGroup:
    group: Group
    asked: AskedAnswer
    students: Sequence[int]  # their ids
    turnout: Turnout
    mark: AppliedMark
    is_waiting: bool  # some student's grade is held until the teacher decides
    note: str  # on why it has, or lacks, a decision of its own
    message: str  # the checker's, for the first student
    code: str  # that student's cell

    @property
    def headline(self) -> str:
        """Such as "24 of 30 students give this value, and 2 the key's"."""
        count, (attempted, passed) = len(self.students), self.turnout
        who = f"{count} of {plural(attempted, 'student')}"
        if self.group.is_typed_in:
            return f"{who} {'seems' if count == 1 else 'seem'} to have typed in the right value."
        return f"{who} {'gives' if count == 1 else 'give'} this value, and {passed or 'none'} the key's."

    @property
    def state(self) -> str:
        """Changes with the group's mark and its worth, and not as students join it."""
        mark = self.mark
        return fingerprint(self.group.id, ascii((self.asked.points, mark.row and mark.row.id, mark.flag)))


def shown_groups(book: Gradebook, most: int, least_size: int) -> list[ShownGroup]:
    """For each answer, the groups that wait or have a mark, and the `most` largest. The largest come first."""
    query = select(SavedResult.exercise, SavedResult.answer, SavedResult.group_id, SavedResult.student_id)
    members: dict[str, list[int]] = defaultdict(list)
    sizes: dict[AnswerId, Counter[str]] = defaultdict(Counter)
    rows: Iterable[Any] = book.session.execute(query.where(_COUNTS, _IS_IN_A_GROUP).order_by("student_id", "id"))
    for exercise, answer, id, student_id in rows:
        members[id].append(student_id)
        sizes[exercise, answer][id] += 1
    decided, turnouts = group_marks(book), _turnouts(book)
    ids = {id for counts in sizes.values() for id, size in counts.most_common(most) if size >= least_size}
    ids |= {id for id, mark in decided.marks.items() if id and (mark.points is not None or mark.comment)}
    ids |= members.keys() & decided.waiting

    graded = [asked for exercise in book.assignment.graded for asked in exercise.answers]
    groups = sorted(book.rows(Group, Group.id.in_(ids)), key=lambda group: -len(members[group.id]))
    shown = []
    for asked in graded:
        for group in (group for group in groups if group.answer_id == asked.id):
            students, mark = members[group.id], decided.marks.get(group.id, AppliedMark())
            is_waiting = group.id in decided.waiting and holds_someone(book, group.id, decided)
            example = book.results(_COUNTS, SavedResult.student_id.in_(students[:1]), SavedResult.group_id == group.id)
            note, message, code = _about_example(book, example[-1], decided) if example else ("", "", "")
            turnout = turnouts.get(asked.id, Turnout())
            note = _WAITS if is_waiting else note
            shown.append(ShownGroup(group, asked, students, turnout, mark, is_waiting, note, message, code))
    return shown


def holds_someone(book: Gradebook, group_id: str, decided: GroupMarks) -> bool:
    """Whether an answer in the group, or one that comes from it, waits and has no points of its own."""
    concerned = (SavedResult.group_id == group_id) | (SavedResult.source_id == group_id)
    for id in book.session.scalars(select(SavedResult.id).where(_COUNTS, concerned)).all():
        [result] = book.results(SavedResult.id == id)
        own = book.marks(Mark.student_id == result.student_id).get((result.student_id, result.answer_id), ())
        if decided.holding(result) and mark_on(result, own, Rubric()).points is None:
            return True
    return False


def _about_example(book: Gradebook, result: Result, decided: GroupMarks) -> tuple[str, str, str]:
    """A note on its source, its message, and the code of its cell."""
    exercise = book.assignment.exercise(result.exercise)
    run = book.session.get(Run, (result.attempt_id, exercise.notebook)) if exercise else None
    cells = book.cells(run.cells) if run else ()
    code = next((cell.source.strip() for cell in cells if cell.number == result.verdict.cell), "")
    message = result.verdict.message.removeprefix("Not yet: ").removeprefix("For review: ")
    return note_on_source(book, result, decided), message, code


def note_on_source(book: Gradebook, result: Result, decided: GroupMarks) -> str:
    """A sentence for the teacher, if the result's fate hangs on an earlier answer."""
    if result.source_id and decided.marks.get(result.group_id, AppliedMark()).points is None:
        earlier = book.session.get_one(Group, result.source_id)
        if decided.holding(result) == earlier.id:
            return f"It comes from {earlier.answer} in exercise {earlier.exercise}. Decide that first."
        if decided.mark_for(result).points:
            return f"It has full points as the right step from {earlier.answer}, which you accepted."
    return ""
