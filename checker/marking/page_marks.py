"""Joins the marks that were made in the page to those in the sheet."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from checker.marking.entries import Decision, InSheet, PageMark, Rubric, rubric_for
from checker.marking.marks import AnswerId, Mark
from checker.marking.reconciling import NO_MARK, Reconciled, having_seen, reconcile
from checker.marking.store import Key, Store, opened, store_path
from checker.output.stored import ClassRecord, CourseAnswer


@dataclass(frozen=True)
class PageMarks:
    reconciled: dict[AnswerId, Reconciled]
    decisions: dict[str, Decision]  # by student


def read_page_marks(out: Path, class_record: ClassRecord, in_sheet: Mapping[AnswerId, Mark]) -> PageMarks:
    if not store_path(out).exists():
        return PageMarks({}, {})
    with opened(out) as store:
        return page_marks_in(store, class_record, in_sheet)


def page_marks_in(store: Store, class_record: ClassRecord, in_sheet: Mapping[AnswerId, Mark]) -> PageMarks:
    """Those of students and answers that the folder does not hold now stay in the store."""
    marks, seen = store.all(PageMark), store.all(InSheet)
    asked = {(answer.exercise, answer.answer): answer for answer in class_record.answers}
    rubrics = {
        key: rubric_in(store, asked[key]) for key in {(key[1], key[2]) for key in {*marks, *seen}} & asked.keys()
    }
    reconciled = {}
    for id in (AnswerId(*key) for key in {**marks, **seen}):
        question = (id.exercise, id.answer)
        if question in asked and id.student in class_record.files:
            reconciled[id] = reconcile_one(
                marks.get(id), seen.get(id), in_sheet.get(id), rubrics[question], asked[question]
            )
    return PageMarks(reconciled, {key[0]: decision for key, decision in store.all(Decision).items()})


def reconcile_one(
    mark: PageMark | None, seen: InSheet | None, in_sheet: Mark | None, rubric: Rubric, asked: CourseAnswer
) -> Reconciled:
    as_mark = mark.as_mark(rubric, asked.points) if mark else NO_MARK
    return reconcile(mark, as_mark, in_sheet or NO_MARK, seen or InSheet())


def rubric_in(store: Store, asked: CourseAnswer) -> Rubric:
    return rubric_for(asked, store.get(Rubric, (asked.exercise, asked.answer)))


def note_as_written(out: Path, page: PageMarks) -> None:
    """Call this once the sheet holds these marks. One that was typed over in the sheet belongs to the sheet again."""
    if not page.reconciled:
        return
    with opened(out) as store:
        for id, reconciled in page.reconciled.items():
            key: Key = tuple(id)
            seen = having_seen(store.get(InSheet, key) or InSheet(), reconciled.mark)
            is_untouched_since = store.get(PageMark, key) == reconciled.page_mark
            if reconciled.outcome == "sheet" and is_untouched_since:
                store.put(PageMark, {key: None})
                store.put(InSheet, {key: None})
            else:
                store.put(InSheet, {key: seen.model_copy(update={"page_mark": reconciled.page_mark})})
