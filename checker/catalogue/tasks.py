"""What each task asks for in words, as far as that decides how closely an answer must follow the solution.

The patterns are English. Words in another language leave open only what no task asks for by default, such as rounding.
"""

import re
from dataclasses import dataclass
from typing import Literal

from checker.catalogue.course import Course
from checker.catalogue.starters import starter_cells
from checker.errors import Unusable
from checker.notebooks.blanking import CODE_PROMPT, TEXT_PROMPT

PREVIEW_ROWS = 5  # what `head()` shows

_NUMBERING = r"^[\W_]*(?:(?:step|exercise|task|question|problem|part|q) ?)?\d+[a-z\d.]*(?<![a-z]{2})[.:)]?"
_NO_PART_OF_A_TASK = re.compile(rf"{_NUMBERING}|https?://\S+|<[a-z/!][^<>\n]*>", re.IGNORECASE | re.MULTILINE)
_EXTREMES = r"most|least|highest|lowest|largest|smallest|biggest|greatest|fewest|best|worst|max\w*|min(imum)?|\w{3,}est"
_SORTING = r"sort\w*|order (them|it|by|the)|ordered by|in \w* ?order|rank\w*|\w+scending|alphabetical\w*|revers\w+"
_NUMBERS_IN_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_YES_OR_NO = re.compile(
    r"(^|[.?!] )[\W\d_]*(is|are|was|were|do|does|did|has|have) [^?\n]*\?", re.IGNORECASE | re.MULTILINE
)
_ROUNDING = (
    r"(?<!in )round(ed|ing)?(?! \d)|d[eé][cz]imal\w*|\d*d\.?p|(\d|one|two|three|four) (places?|digits?)|significant|"
    r"nearest|whole number|integer|cents?|tenth|hundredth|thousandth|precision of 0|(ge)?rund\w+|arrond\w+|redond\w+"
)
_TYPES = r"data ?frame|series|list|array|dict\w*|tuple|set"


@dataclass(frozen=True)
class Task:
    """The words that a student reads for one exercise."""

    text: str = ""

    @classmethod
    def of(cls, *texts: str) -> "Task":
        return cls(_NO_PART_OF_A_TASK.sub("", "\n".join(texts)))

    def says(self, words: str) -> bool:
        """Whether it has one of these words, which are the alternatives of a regular expression."""
        return re.search(rf"(?<![^\W_])(?:{words})(?![^\W_])", self.text, re.IGNORECASE) is not None

    @property
    def is_understood(self) -> bool:
        """Whether it is an English sentence, so that what it does not say is not asked for."""
        return self.says("the|each|every|what|which|who|how|of|and|with|from|it|them|by|all")

    @property
    def asks_for_rounding(self) -> bool:
        return self.says(_ROUNDING) and not self.says("(not|n't|no|without|never) (be )?round(ed|ing)?")

    @property
    def asks_for_whole_number(self) -> bool:
        return not self.is_understood or self.says("how many|number of|int|full|complete")

    @property
    def asks_for_sorting(self) -> bool:
        return self.says(_SORTING)

    @property
    def asks_for_order(self) -> bool:
        return self.says(rf"{_SORTING}|{_EXTREMES}|first|last|top|from \w+ to \w+")

    @property
    def asks_for_extremes(self) -> bool:
        """Whether it asks for the highest or lowest rows, and not for all rows from the highest to the lowest."""
        if self.says(_SORTING):
            return self.says(rf"(show|display|print|list|find|give|select) (only )?the (\w+ )?({_EXTREMES}|top)")
        return self.says(f"{_EXTREMES}|top")

    @property
    def settles_ties(self) -> bool:
        words = r"tie[sd]?|stable|(original|same|their) order|order (in which|that)|the first(?! \d)|earliest"
        return self.says(words) and not self.says("(any|either) order")

    def asks_for_preview(self, rows: int) -> bool:
        """Whether so many rows are what it asks for, and not just the solution's way to look at a table."""
        if not self.is_understood:
            return rows != PREVIEW_ROWS or self.says(str(rows))
        count = "|".join([str(rows), *_NUMBERS_IN_WORDS[rows : rows + 1]])
        return self.asks_for_extremes or self.says(rf"{count}|(the|its) (first|last|beginning|end)|bottom|head|tail")

    @property
    def asks_to_show(self) -> bool:
        return not self.is_understood or self.says("show|print|display|present|output|view|see")

    @property
    def asks_for_printed_words(self) -> bool:
        """Whether it says how the output should read, so that more than its values count."""
        has_example = re.search(r"""(["'`“])[^"'`“”\n]*[ :][^"'`“”\n]*["'`”]|```""", self.text) and not self.is_question
        says_how = self.says(
            r"format\w*|message|sentence|lines?|exactly|sign|symbol|follow(s|ing)|like|greet\w*|tell|say"
        )
        return not self.is_understood or says_how or bool(has_example and self.asks_to_show)

    @property
    def asks_for_layout(self) -> bool:
        return self.says(
            r"index|(call|name) the columns?|columns? (called|named)|rename|transpos\w+|wide|long|against|dimensional"
        )

    @property
    def asks_for_several(self) -> bool:
        return self.says("and|both|each") or self.text.count("?") > 1

    @property
    def is_question(self) -> bool:
        """Whether it asks to find something out, as opposed to saying which rows and columns to make."""
        return "?" in self.text or self.says("what|which|who|how|find|discover|count")

    @property
    def asks_which(self) -> bool:
        """Whether it asks for names, and not for amounts."""
        asks_for_names = self.says(r"which|who|what( is|'s| are| was| were) the (\w+ ){0,2}(most|least|top)")
        return asks_for_names and not self.says(r"how|counts?")

    @property
    def asks_yes_or_no(self) -> bool:
        return _YES_OR_NO.search(self.text) is not None and not self.says("what|which|how")

    @property
    def asks_for_figure(self) -> bool:
        words = r"\w*plot\w*|draw|chart|graph\w*|figure|picture|visuali\w+|histogram|diagram|\w*map|axis|axes|legend"
        return not self.is_understood or self.says(words)

    @property
    def leaves_figure_open(self) -> bool:
        return self.says(
            r"your (own|choice|choosing)|cho[io][cs]e|any|explore|appropriate|suitable|creativ\w+|you like"
        )

    @property
    def asks_for_types(self) -> bool:
        return self.says(r"d?types?|int|integers?|floats?|convert\w*|cast")

    def asks_for_one_extreme(self, rows: int) -> Literal["highest", "lowest"] | None:
        """Which end of a ranking with so many rows it asks for, if it asks for one row alone."""
        is_high = self.says("most|more|highest|largest|biggest|greatest")
        is_low = self.says("least|less|lowest|smallest|fewest")
        if is_high == is_low or self.says(f"{rows}|top|are|were|each|per|{_SORTING}"):
            return None
        return "highest" if is_high else "lowest"

    @property
    def names_type(self) -> bool:
        return self.says(rf"an? (\w+ )?({_TYPES})")


def tasks_of(course: Course, notebook: str) -> dict[str, Task]:
    """Each exercise's task, by its id: the Markdown above its cells, and the comments and docstrings in them."""
    exercises = course.catalogue.notebooks[notebook]
    try:
        cells = starter_cells(course, notebook)
    except Unusable:  # a course that is only graded need not be fit to build
        return {exercise.id: Task.of(exercise.title or "", exercise.task or "") for exercise in exercises}
    texts: dict[str, list[str]] = {}
    prose: list[str] = []  # the last run of Markdown cells
    for_all = ""  # a sentence such as "Round all answers to one decimal", which holds from there on
    follows_code = False
    for cell in cells:
        source = cell.content.source.replace(CODE_PROMPT, "").replace(TEXT_PROMPT, "")
        if not cell.content.is_code and source != f"# {course.catalogue.title}":
            prose = [source] if follows_code else [*prose, source]
            for_all = next(filter(_rounds_all_answers, re.split(r"[.\n]", source)), for_all)
        follows_code = cell.content.is_code
        for id in cell.exercise_ids:
            texts.setdefault(id, [*prose, for_all]).extend(_remarks_in(source) if cell.content.is_code else ())
    return {e.id: Task.of(*texts.get(e.id, [e.title or "", e.task or ""])) for e in exercises}


def _rounds_all_answers(sentence: str) -> bool:
    return Task(sentence).asks_for_rounding and Task(sentence).says(r"(all|every|always)( \w+)? (answer|result)s?")


def _remarks_in(code: str) -> list[str]:
    return re.findall(r'""".*?"""|#[^\n]*', code, re.DOTALL)
