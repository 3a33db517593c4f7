"""`check new`: writes a small working course, or imports an assignment and says what could not be carried over."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from checker.author.build import build_starters, unmarked_uses
from checker.author.importing import from_cells, from_tests
from checker.author.importing.draft import LEFT_OUT, Draft, DraftExercise, try_out
from checker.author.importing.sources import SourceNotebook, copy_files, read_sources
from checker.author.release import require_empty
from checker.catalogue.course import Course, open_course
from checker.catalogue.shape import FORMAT, SCHEMA_LINE, schema_text
from checker.errors import Unusable
from checker.files import save
from checker.grade.solution import imported_libraries
from checker.notebooks.file_names import CATALOGUE, SCHEMA, STARTERS
from checker.notebooks.handin import stem
from checker.run.launcher import Launcher, sandbox_if_any
from checker.run.runner import run
from checker.values.show import plural

_SAYS_NOTHING = ("source", "src", "solution", "solutions")  # as a course's title
_SAMPLE_DATA = "day,celsius\nMon,14\nTue,17\nWed,16\nThu,21\nFri,30\n"
_SAMPLE = """\
format: 1
title: My course
exercises:
  - id: 1
    notebook: lab.ipynb
    task: Set `mean_celsius` to the mean of the temperatures in `weather`.
    solution: |
      import pandas as pd
      weather = pd.read_csv("data/weather.csv")
      mean_celsius = weather["celsius"].mean()
    answers:
      - name: mean_celsius
        mistakes:
          - value: weather["celsius"].median()
            say: That is the middle temperature. The mean takes every day into account.
    hints:
      - Select the column first, then look through its methods.
"""


def new_course(folder: Path, source: Path | None, answer_names: Sequence[str] = ()) -> list[str]:
    """Writes a course into an empty folder, and returns what to tell the author."""
    require_empty(folder)
    if source is None:
        save(folder / "data" / "weather.csv", _SAMPLE_DATA)
        save(folder / CATALOGUE, SCHEMA_LINE + _SAMPLE)
        _build(folder)
        return [f"The course is in {folder}. Edit its {CATALOGUE}, then run `check build` and `check validate` there."]

    draft = draft_course(folder, source, answer_names)
    if draft.carried:
        course = open_course(folder)
        with Launcher(imported_libraries(course, course.catalogue.notebooks), sandbox_if_any([folder])) as launcher:
            try_out(draft, partial(run, launcher=launcher))
    return finish_import(draft)


def draft_course(folder: Path, path: Path, answer_names: Sequence[str] = ()) -> Draft:
    """Writes the references, the files and the catalogue for the assignment at `path`, without running anything."""
    if answer_names and path.is_dir():
        raise Unusable("--answers names the variables of one notebook. Give that notebook with --from.")
    remarks: list[str] = []
    sources = read_sources(path, remarks)
    name = stem(path.resolve().name)
    title = folder.resolve().name if name.lower() in _SAYS_NOTHING else name
    draft = Draft(folder, {"format": FORMAT, "title": title}, sources, remarks=remarks, has_tags=not answer_names)
    if answer_names:
        questions = from_cells.questions_for_names(sources[0].assignment, answer_names)
        for number, (question, answers) in enumerate(questions.items(), 1):
            draft.exercises.append(DraftExercise(str(number), sources[0], question, answers))
    else:
        _draft_exercises(draft)
    if not draft.exercises:
        raise Unusable(f"Nothing in {path} sets, displays or prints an answer. Name the answers with --answers NAME...")
    draft.sources = [source for source in sources if any(exercise.source is source for exercise in draft.exercises)]
    draft.top |= copy_files(draft.sources, folder, from_a_folder=path.is_dir(), remarks=remarks)
    draft.write()
    return draft


def finish_import(draft: Draft) -> list[str]:
    """Builds the starters of a draft that has been tried out, and returns what to tell the author."""
    notes = [f"Note: {remark}" for remark in (*draft.remarks, *_on_functions(draft))]
    lost = [f"  {exercise.name}: {exercise.problem}" for exercise in draft.exercises if exercise.problem]
    count = f"{len(draft.exercises) - len(lost)} of {plural(len(draft.exercises), 'question')} carried over."
    if lost:
        count += f" The answers that were left out are in {LEFT_OUT}."
    if not draft.carried:
        raise Unusable(*notes, count, *lost)
    notes += unmarked_uses(_build(draft.folder))
    return [*notes, f"The course is in {draft.folder}. Run `check validate` there.", count, *lost]


def _build(folder: Path) -> Course:
    save(folder / SCHEMA, schema_text())
    course = open_course(folder)
    build_starters(course)
    return course


def _on_functions(draft: Draft) -> Iterator[str]:
    """Remarks on each function whose answers were guessed, since those are only the notebook's own calls."""
    for exercise in draft.carried:
        is_automatic = exercise.is_guessed and not any("review" in answer for answer in exercise.answers)
        for name in from_cells.functions_of(exercise.question) if is_automatic else ():
            yield (
                f"Exercise {exercise.name} tries {name} only as your notebook uses it, so a wrong {name} may pass. "
                f"Add more calls to its answers, or the name {name} with `inputs`."
            )


def _draft_exercises(draft: Draft) -> None:
    """Makes an exercise of each question. In a notebook that has none, they are guessed."""
    for source in draft.sources:
        if not source.assignment.questions:
            from_cells.mark_solutions(source.assignment)
            if source.assignment.questions:
                draft.remarks.append(
                    f"{source.path.name} has no markers, so its questions are a guess. Before you hand out "
                    f"{STARTERS}/{source.name}, read it for answers that are still there, as in its text."
                )
        from_tests.share_names(source.assignment)
        draft.exercises += [DraftExercise("", source, question) for question in source.assignment.questions]
    _give_ids(draft.exercises)

    has_points = any(exercise.question.tests or exercise.question.points for exercise in draft.exercises)
    for exercise in draft.exercises:
        question = exercise.question
        if question.tests:
            from_tests.add_tests(exercise)
            if question.is_marked_by_hand:  # the tests have its points
                exercise.answers.append(from_tests.answer_to_mark(question) | {"points": 0})
            continue
        if question.is_marked_by_hand:
            exercise.answers, *exercise.alternatives = from_cells.answers_to_mark(question, exercise.source.assignment)
        else:
            exercise.answers, *exercise.alternatives = from_cells.possible_answers(question, exercise.source.assignment)
            exercise.is_guessed = True
        if has_points:
            exercise.points = question.points or 0  # what earned nothing there earns nothing here
    _carry_over_seeds(draft)


def _give_ids(exercises: Sequence[DraftExercise]) -> None:
    """Gives each exercise its question's name, after its notebook's if another has that name too, or else a number."""
    notebooks_with = Counter(name for name, _ in {(e.question.name, e.source) for e in exercises})
    taken = {exercise.question.name for exercise in exercises}
    used: set[str] = set()
    for number, exercise in enumerate(exercises, 1):
        name = exercise.question.name
        id = re.sub(r"""["'(),\s]+""", "_", str(name).strip()) if from_tests.is_meaningful(name) else ""
        if id and notebooks_with[name] > 1:
            id = re.sub(r"[^\w.-]+", "_", stem(exercise.source.name)) + f":{id}"
        while not id or id in used:
            id, number = "" if str(number) in taken else str(number), number + len(exercises)
        exercise.id = id
        used.add(id)


def _carry_over_seeds(draft: Draft) -> None:
    """Puts a seed that all notebooks share at the top of the catalogue, and any other on its notebook's exercises."""
    seeds = {source: _take_over_seed(source) for source in draft.sources}
    if all(keys == seeds[draft.sources[0]] for keys in seeds.values()):
        draft.top |= seeds[draft.sources[0]]
    for exercise in draft.exercises:
        if "seed" in draft.top:
            exercise.question.seed = None
        else:
            exercise.question.seed = seeds[exercise.source].get("seed", exercise.question.seed)


def _take_over_seed(source: SourceNotebook) -> dict[str, Any]:
    """The catalogue's keys for otter's seed settings. A seed that otter keeps for grading goes into the code too."""
    match source.assignment.settings:
        case {"seed": {"variable": str(variable), "autograder_value": int(seed)}}:
            setting = re.compile(rf"(?m)^([ \t]*{re.escape(variable)}[ \t]*=[ \t]*)\d+")
            for cell in (cell for cell in source.assignment.cells if cell.is_code):
                cell.source = setting.sub(rf"\g<1>{seed}", cell.source)
            return {"seed": seed, "seed_variable": variable}
        case {"generate": {"seed": int(seed), "seed_variable": str(variable)}}:
            return {"seed": seed, "seed_variable": variable}
        case {"generate": {"seed": int(seed)}} | {"seed": int(seed)}:
            return {"seed": seed}
    return {}
