"""What `check watch` says."""

from collections.abc import Iterator

from rich.text import Text

from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.practice.overview import bar
from checker.practice.watch import Watch
from checker.reports.terminal import STYLES, line


def body_lines(watch: Watch) -> Iterator[Text]:
    """A progress bar, then the current exercise: its task, its result and the hints that were asked for."""
    exercise = watch.current
    done = sum(watch.is_done(other) for other in watch.exercises)
    yield bar(done, len(watch.exercises))
    yield Text()
    yield line(exercise.heading, "bold") + line(f"  ({watch.path or exercise.notebook})", "dim")
    for text in (exercise.task or "").splitlines():
        yield line(text)
    yield Text()
    yield from _result_lines(watch, exercise)
    for hint in watch.hints:
        yield line(hint, "cyan")


def _result_lines(watch: Watch, exercise: Exercise) -> Iterator[Text]:
    result = watch.results.get(exercise.notebook)
    outcome = watch.outcome(exercise)
    if isinstance(result, Unusable):
        yield line(str(result), "red")
    elif result and outcome:
        for status, text, _ in outcome.lines():
            yield line(text, STYLES[status])
        for note in result.notes:
            yield line(f"Note: {note}", "dim")


def state_sentence(watch: Watch) -> str:
    if watch.is_busy:
        return "Checking..."
    advice = "Move on when you like." if watch.is_done(watch.current) else "Save to check again."
    return f"Check {watch.checks_finished} finished. {advice}"
