"""The rows that a marks sheet should have: the answers to read, and those that have a mark."""

from collections import Counter
from collections.abc import Iterator, Mapping

from checker.grade.result import points
from checker.marking.columns import Row
from checker.marking.marks import AnswerId, Mark
from checker.output.stored import ClassRecord, StudentRecord


def rows_to_mark(record: StudentRecord, marks: Mapping[AnswerId, Mark], file: str) -> Iterator[Row]:
    """`file` is the student's file name in the output folder."""
    for exercise in record.result.exercises:
        for answer in exercise.answers:
            answer_id = AnswerId(record.result.student, exercise.id, answer.name)
            mark = marks.get(answer_id)
            if mark is None and answer.status != "needs_review":
                continue
            given = record.given[exercise.id][answer.name]
            text = "\n".join([*given.figure_files(file), given.text])
            cells = {"text": text, "max_points": points(answer.max_score), "ref": answer_id.ref(given.digest)}
            if mark:
                cells |= {
                    "points": points(mark.points, 7),
                    "comment": mark.comment,
                    "flag": mark.flag_for(given.digest),
                }
            yield Row(answer_id._asdict() | cells)


def grouped(rows: list[Row], class_record: ClassRecord) -> list[Row]:
    """In the course's order, with each row's rubric. Identical answers stand together, the commonest first."""
    by_answer: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        by_answer.setdefault((row["exercise"], row["answer"]), []).append(row)
    ordered = []
    for asked in class_record.answers:
        given = sorted(by_answer.get((asked.exercise, asked.answer), []), key=_plain_text)
        counts = Counter(map(_plain_text, given))
        for row in sorted(given, key=lambda row: -counts[_plain_text(row)]):
            ordered.append(Row(row.cells | {"rubric": asked.rubric or "", "identical": str(counts[_plain_text(row)])}))
    return ordered


def _plain_text(row: Row) -> str:
    return " ".join(row["text"].casefold().split())
