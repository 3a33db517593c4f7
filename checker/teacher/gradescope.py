"""Gradescope: the autograder zip, and inside its container, results.json."""

import importlib.metadata
import json
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from checker.catalogue.course import Course, open_course
from checker.catalogue.shape import Catalogue
from checker.files import save, zipped
from checker.grade.result import ExerciseResult, total
from checker.gradebook.folder import open_gradebook
from checker.gradebook.score import StudentResult, scores
from checker.gradebook.tables import Attempt
from checker.teacher.deadlines import lateness_of
from checker.teacher.downloads import FoundAttempt
from checker.values.show import plural
from checker.wheel import DISTRIBUTION, own_wheel

_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
fail() { echo "$1" >&2; exit 1; }
# The libraries are pinned for the Python that the course was exported with. uv fetches that where it is absent.
python3 -m pip --version >/dev/null 2>&1 || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --quiet --target .uv uv
.uv/bin/uv venv --quiet --python PYTHON .venv ||
    fail "Python PYTHON could not be installed. Choose a newer base image, or export with another Python."
.uv/bin/uv pip install --quiet --compile-bytecode --python .venv/bin/python --requirement requirements.txt ./*.whl ||
    fail "The libraries in requirements.txt could not be installed for Python PYTHON. The lines above say which."
.venv/bin/python -P -m checker doctor --course course NEEDS ||
    fail "This container cannot grade the course. If it lacks only the sandbox, you can export with --no-sandbox."
.venv/bin/python -P -m checker validate --course course OPTIONS
"""
_RUN = """\
#!/usr/bin/env bash
set -uo pipefail
cd "$(dirname "$0")"
mkdir -p results
# Without a score, Gradescope shows a failure of the autograder and not a zero.
echo '{"output": "The checker failed. This is not your doing; tell your teacher."}' > results/results.json
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/class"
cp -R submission "$work/class/student"
source/.venv/bin/python -P -m checker grade "$work/class" --course source/course --out "$work/out" --jobs 1 OPTIONS
source/.venv/bin/python -P -m checker.teacher.gradescope "$work/out" source/course
"""


def autograder_zip(course: Course, confined: bool) -> bytes:
    """A zip with the course, a copy of this package, and the two scripts that Gradescope runs."""
    blanks = {
        " OPTIONS": "" if confined else " --no-sandbox",
        " NEEDS": " --sandbox" if confined else "",
        "PYTHON": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    files = {
        name: re.sub("|".join(blanks), lambda blank: blanks[blank[0]], script).encode()
        for name, script in {"setup.sh": _SETUP, "run_autograder": _RUN}.items()
    }
    files["requirements.txt"] = "\n".join([*_requirements(course), ""]).encode()
    files |= {f"course/{name}": path.read_bytes() for name, path in course.all_paths().items()}
    return zipped(files | dict([own_wheel()]))


def _requirements(course: Course) -> Iterator[str]:
    """The libraries that we need, at the versions installed here, and then those that the course lists."""
    for requirement in importlib.metadata.requires(DISTRIBUTION) or []:
        if "extra ==" not in requirement:
            name = Requirement(requirement).name
            yield f"{name}=={importlib.metadata.version(name)}"
    course_requirements = course.root / "requirements.txt"
    if course_requirements.is_file():
        yield course_requirements.read_text(encoding="utf-8-sig")


def results_document(out: Path, catalogue: Catalogue, metadata: dict[str, Any]) -> dict[str, Any]:
    """The content of results.json, for the one student in `out`. Without a score, Gradescope shows a failure."""
    time, due = _times(metadata, catalogue.due)
    lateness = lateness_of(FoundAttempt((), time), due, None, catalogue.late)
    book = open_gradebook(out)
    with book.transaction():
        for attempt in book.rows(Attempt):
            attempt.lateness = lateness
        [result] = [score.result for score in scores(book, book.students())]
    if result.score is None:
        faults = [answer.message for answer in result.all_answers if answer.status == "fault" and not answer.hidden]
        return {"output": "\n".join(dict.fromkeys(faults)) or "The checker failed.", "output_format": "text"}
    notes = [f"Note: {note}" for note in result.notes]
    if lateness.is_late:
        # The penalty in points would tell how many the hidden answers earned.
        cost = f" That costs {lateness.share:.0%} of the full score, for {plural(lateness.days or 0, 'day')}."
        notes.append("This submission came after the due date." + (cost if lateness.share else ""))
    if any(answer.status == "needs_review" for answer in result.all_answers):
        notes.append("Answers for review have no points until your teacher has looked at them.")
    tests = list(_tests(result))
    return {"score": round(result.score, 4), "output": "\n".join(notes), "output_format": "text", "tests": tests}


def _times(metadata: dict[str, Any], due: datetime | None) -> tuple[datetime | None, datetime | None]:
    """When the work came in, and its deadline: Gradescope's if it has one, or else the catalogue's `due`."""
    if not metadata.get("created_at"):
        return None, None
    time = datetime.fromisoformat(metadata["created_at"])
    # Gradescope does not document it, but a student's own deadline, with any extension, is in their entry.
    holders = (*(metadata.get("users") or [])[:1], metadata)
    own_due = next(filter(None, ((holder.get("assignment") or {}).get("due_date") for holder in holders)), None)
    return (time, datetime.fromisoformat(own_due)) if own_due else (time.replace(tzinfo=None), due)


def _tests(result: StudentResult) -> Iterator[dict[str, Any]]:
    """Hidden answers get a test of their own, which students see only when the grades are published."""
    for exercise in result.exercises:
        for hidden in (False, True):
            answers = tuple(answer for answer in exercise.answers if answer.hidden == hidden)
            if answers:
                yield _test(exercise.model_copy(update={"answers": answers}), hidden)


def _test(exercise: ExerciseResult, hidden: bool) -> dict[str, Any]:
    is_done = all(answer.status in ("passed", "needs_review") for answer in exercise.answers)
    return {
        "name": exercise.heading + (" (hidden checks)" if hidden else ""),
        "score": round(total(exercise.answers) or 0, 4),
        "max_score": round(sum(answer.max_score for answer in exercise.answers), 4),
        "status": "passed" if is_done else "failed",
        "output": "\n".join(text for _, text, _ in exercise.lines()),
        "visibility": "after_published" if hidden else "visible",
    }


if __name__ == "__main__":
    about = Path("submission_metadata.json")
    submission = json.loads(about.read_bytes()) if about.exists() else {}
    document = results_document(Path(sys.argv[1]), open_course(Path(sys.argv[2])).catalogue, submission)
    save(Path("results/results.json"), json.dumps(document, indent=1))
