"""Every sentence about an answer. None of them is given an expected value."""

from collections.abc import Mapping, Sequence

from checker.records.verdict import Verdict
from checker.values.capture import MAX_DEPTH, MAX_ITEMS

_FINDINGS = {
    # A value that is there
    "value": "{it} is {value}, which is not right.",
    "known_mistake": "{it} is {value}.",
    "swapped": "{first} and {second} are the wrong way round.",
    "overwritten": "{it} was right after {right}, but {changed} changed it{to}.",
    "percent": "{it} is {value}. That is a percentage; give a share between 0 and 1.",
    "share": "{it} is {value}. That is a share; give a percentage.",
    "complement": "{it} is {value}. That is one minus the answer: did you count the opposite case?",
    "inverted": "{it} has one minus the right value in every place: did you mark the opposite case?",
    "sign": "{it} has the wrong sign. Did you subtract the other way round?",
    "not_rounded": "{it} only lacks its rounding. Round it to {decimals}.",
    "unrounded": "{it} is close, but is not rounded. Does the task ask for rounding?",
    "rounded_too_far": "{it} is {value}. That is rounded too far; keep more decimals.",
    "number_as_text": "{it} is text, not a number. Leave out the quotes or the formatting.",
    "spelling": "{it} differs from the right text only in letter case or spaces.",
    "missing_value": "{it} is {value}, a missing value. Is there a gap in the data, or a division by zero?",
    "choice": "{it} is {value}, which is not the right choice.",
    "not_a_choice": "{it} is {value}, which is not one of the choices that the task lists.",
    "too_low": "{it} is {value}, which is lower than the task asks.",
    "too_high": "{it} is {value}, which is higher than the task allows.",
    "not_called": "{it} is a function that was not called. Add brackets, with any arguments it needs.",
    "prints": "{it} prints its result instead of returning it. Use return, not print.",
    "no_return": "{it} returns None. Does every way through the function end in return?",
    "is_none": "{it} is None. A function that prints instead of returning gives None, and so does sort().",
    "too_large": f"{{it}} is too large to check, or contains itself. The limit is {MAX_ITEMS:,} items, "
    f"{MAX_DEPTH} levels deep.",
    "typed_in": "{it} stays the same when the data changes. Compute it from the data; do not type it in.",
    # Its structure
    "kind": "{it} is {got}, but the task asks for {want}.",
    "wrapped": "{it} is {got} with one item, but the task asks for a single value. Take the item out.",
    "shape": "{it} has the wrong shape: it is {got}, but the task asks for {want}.",
    "transposed": "{it} is transposed: its rows should be its columns.",
    "order": "{it} has the right items or rows, but in another order.",
    "stray": "{it} has the {noun} {item}, which does not belong or is there too often.",
    "missing_items": "{it} has {count}; some are missing.",
    "extra_items": "{it} has {count}; some are extra.",
    "missing_rows": "{it} has {count}; some are missing.",
    "extra_rows": "{it} has {count}; some are extra.",
    "missing_key": "{it} has no key {label}.",
    "missing_column": "{it} has no column {label}.",
    "extra_key": "{it} has an extra key, {label}.",
    "extra_column": "{it} has an extra column, {label}.",
    "extra_row": "{it} has a row {label}, which does not belong.",
    # A value that is not there
    "not_set": "there is no {variable} in the notebook.",
    "placeholder": "{variable} still has its placeholder. Replace it with your answer.",
    "unfinished": "{variable} was never set, because {place} still meets a placeholder.",
    "misspelt": "there is no {variable}. Did you mean your {near}, in {place}?",
    "in_markdown": "{variable} is in {place}, which is a Markdown cell and does not run. Move it to a code cell.",
    "not_reached": "there is no {variable} at the end, though {place} has a line that sets it. "
    "Is that line inside a function or an if, or is the name deleted later?",
    "cell_failed": "{variable} was never set, because {failure}",
    "wrong_path": "{variable} was never set, because {failure}",
    "used_before_set": "{variable} was never set, because {failure}",
    "call_failed": "{failure}",
    "no_notebook": "no file was found for {notebook}.",
    "unreadable": "{reason}",
}
_FAILURES = {
    "exception": "{place} stopped with {error}",
    "exit": "{place} called exit()",
    "input": "{place} asked for input, and nobody types during a check",
    "timeout": "{place} ran past the time limit for a cell and was stopped",
    "notebook_timeout": "the notebook reached its time limit at {place}",
    "memory": "{place} ran out of memory",
    "disk": "{place} wrote more files than the limit allows",
    "crash": "{place} crashed the kernel",
    "not_run": "the run ended at a limit before {place}",
}
# For a teacher, in the class report. A diagnosis that explains nothing has no name.
MISTAKE_NAMES = {
    code: name
    for name, codes in {
        "Two answers exchanged": "swapped",
        "A right value overwritten later": "overwritten",
        "A percentage for a share, or the reverse": "percent share",
        "One minus the value": "complement inverted",
        "The wrong sign": "sign",
        "Not rounded": "not_rounded unrounded",
        "Rounded too far": "rounded_too_far",
        "A number as text": "number_as_text",
        "Letter case or spaces": "spelling",
        "A missing value": "missing_value",
        "Outside the bound": "too_low too_high",
        "A function not called": "not_called",
        "Prints or gives None instead of returning": "prints no_return is_none",
        "Another kind or shape of value": "kind wrapped shape too_large",
        "Transposed": "transposed",
        "The right rows in another order": "order",
        "Missing or extra keys or columns": "missing_key extra_key missing_column extra_column",
        "Missing or extra rows or items": "extra_row missing_rows extra_rows missing_items extra_items",
        "A name used before it is set": "used_before_set",
        "A path that exists only on the student's machine": "wrong_path",
        "The code stopped with an error or at a limit": "cell_failed call_failed",
        "Typed in": "typed_in",
    }.items()
    for code in codes.split()
}
SKIPPED = {
    "install": "{place} installs packages. Nothing is installed during a check; the rest of the cell ran.",
    "colab": "{place} uses google.colab, which does nothing during a check; the rest of the cell ran.",
}


def listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def passed(names: Sequence[str]) -> str:
    return f"Check passed: {listed(names)} is right."


def failure(facts: Mapping[str, str]) -> str:
    if "later" in facts:
        return "{place} uses {used} before {later} sets it. A check runs from the top, in a fresh kernel.".format_map(
            facts
        )
    sentence = _FAILURES[facts["cause"]].format_map(facts).rstrip(".") + "."
    if "path" in facts:
        sentence += f" The course's files are beside the notebook: use a path like '{facts['path']}'."
    return sentence


def message(name: str, verdict: Verdict) -> str:
    finding = verdict.finding
    if finding is None:
        return passed([name]) if verdict.status == "passed" else f"For review: your teacher will read {name}."
    facts = {"it": name + finding.where, "place": name} | finding.facts
    if verdict.status == "fault":
        return f"No verdict on {name}: {facts['reason'].rstrip('.')}. This is not your doing; tell your teacher."
    if "cause" in facts:
        facts["failure"] = failure(facts)
    template = _FINDINGS[finding.code]
    if finding.code == "known_mistake" and "value" not in facts:
        template = "{it} is not right."
    advice = [f"It has {facts['near']}."] if "near" in facts and "label" in facts else []
    return " ".join(["Not yet:", template.format_map(facts), *advice, facts.get("say", "")]).strip()
