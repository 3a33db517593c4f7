"""Makes a course of an assignment, and says what it could not carry over."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from checker.authoring.importing import from_cells, from_tests
from checker.authoring.importing.draft import LEFT_OUT, Draft, DraftExercise
from checker.authoring.importing.files import copy_files
from checker.authoring.importing.shared_names import share_names
from checker.authoring.importing.sources import Source, read_sources
from checker.authoring.importing.trying import try_out
from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.grading.solution import imported_libraries
from checker.records.course_layout import STARTERS
from checker.run.isolation import sandbox_if_any
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.submissions.pairing import stem
from checker.values.show import plural

_SAYS_NOTHING = ("source", "src", "solution", "solutions")  # as a course's title


def import_course(folder: Path, path: Path, answer_names: Sequence[str]) -> Draft:
    """Writes the references, the files and the catalogue."""
    if answer_names and path.is_dir():
        raise Unusable("--answers names the variables of one notebook. Give that notebook with --from.")
    sources = read_sources(path)
    name = stem(path.resolve().name)
    title = folder.resolve().name if name.lower() in _SAYS_NOTHING else name
    draft = Draft(folder, {"format": 1, "title": title}, sources.notebooks, remarks=sources.remarks)
    if answer_names:
        _draft_from_names(draft, answer_names)
    else:
        _draft_from_questions(draft)
    if not draft.exercises:
        raise Unusable(f"Nothing in {path} sets, displays or prints an answer. Name the answers with --answers NAME...")
    draft.sources[:] = [source for source in draft.sources if any(e.source is source for e in draft.exercises)]
    copied = copy_files(sources, folder)
    draft.top |= copied.catalogue_keys()
    draft.remarks += copied.remarks
    draft.write()
    if draft.carried:
        course = open_course(folder)
        with Launcher(imported_libraries(course, course.catalogue.notebooks), sandbox_if_any([folder])) as launcher:
            try_out(draft, partial(run, launcher=launcher))
    draft.remarks += _on_functions(draft)
    return draft


def _on_functions(draft: Draft) -> Iterator[str]:
    for exercise in draft.carried:
        is_automatic = exercise.is_guessed and not any("review" in answer for answer in exercise.answers)
        for name in from_cells.functions_of(exercise.question) if is_automatic else ():
            yield (
                f"Exercise {exercise.name} tries {name} only as your notebook uses it, so a wrong {name} may pass. "
                f"Add more calls to its answers, or the name {name} with `inputs`."
            )


def _draft_from_names(draft: Draft, names: Sequence[str]) -> None:
    draft.has_tags = False
    questions = from_cells.questions_for_names(draft.sources[0].assignment, names)
    for number, (question, answers) in enumerate(questions.items(), 1):
        draft.exercises.append(DraftExercise(str(number), draft.sources[0], question, answers))


def _draft_from_questions(draft: Draft) -> None:
    for source in draft.sources:
        if not source.assignment.questions:
            from_cells.mark_solutions(source.assignment)
            draft.remarks += [_on_a_guess(source)] if source.assignment.questions else []
        draft.exercises += [DraftExercise("", source, question) for question in source.assignment.questions]
    _give_ids(draft.exercises)
    has_points = any(e.question.tests or e.question.points for e in draft.exercises)
    for source in draft.sources:
        provided = share_names(source.assignment)
        for exercise in (exercise for exercise in draft.exercises if exercise.source is source):
            _add_answers(exercise, provided, has_points)
    _carry_over_seeds(draft)


def _on_a_guess(source: Source) -> str:
    return (
        f"{source.path.name} has no markers, so its questions are a guess. "
        f"Before you hand out {STARTERS}/{source.name}, read it for answers that are still there, as in its text."
    )


def _add_answers(exercise: DraftExercise, provided: dict[int, list[str]], course_has_points: bool) -> None:
    question = exercise.question
    from_tests.add_tests(exercise, provided)
    if question.is_marked_by_hand:
        from_tests.add_marking_by_hand(exercise)
    elif not question.tests:
        exercise.answers, *exercise.alternatives = from_cells.possible_answers(question, exercise.source.assignment)
        exercise.is_guessed = True
    if course_has_points and not question.tests:
        exercise.points = question.points or 0  # what earned nothing there earns nothing here
    elif not course_has_points:
        exercise.points = None


def _give_ids(exercises: Sequence[DraftExercise]) -> None:
    """A question keeps its name, after its notebook's if another notebook has that name too. The rest get numbers."""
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
    seeds = [_seed_keys(source) for source in draft.sources]
    if all(keys == seeds[0] for keys in seeds):
        draft.top |= seeds[0]
    for exercise in draft.exercises:
        own = seeds[draft.sources.index(exercise.source)].get("seed")
        if "seed" in draft.top or own is not None:
            exercise.question.seed = None if "seed" in draft.top else own


def _seed_keys(source: Source) -> dict[str, Any]:
    match source.assignment.settings:
        case {"seed": {"variable": str(variable), "autograder_value": int(seed)}}:
            _set_in_code(source, variable, seed)
            return {"seed": seed, "seed_variable": variable}
        case {"generate": {"seed": int(seed), "seed_variable": str(variable)}}:
            return {"seed": seed, "seed_variable": variable}
        case {"generate": {"seed": int(seed)}} | {"seed": int(seed)}:
            return {"seed": seed}
    return {}


def _set_in_code(source: Source, variable: str, seed: int) -> None:
    for part in (part for part in source.assignment.parts if part.is_code):
        part.source = re.sub(rf"(?m)^([ \t]*{re.escape(variable)}[ \t]*=[ \t]*)\d+", rf"\g<1>{seed}", part.source)


def closing_lines(draft: Draft) -> list[str]:
    lost = [exercise for exercise in draft.exercises if exercise.problem]
    count = f"{len(draft.exercises) - len(lost)} of {plural(len(draft.exercises), 'question')} carried over"
    if not lost:
        return [f"{count}."]
    return [f"{count}. The answers that were left out are in {LEFT_OUT}.", *(f"  {e.name}: {e.problem}" for e in lost)]
