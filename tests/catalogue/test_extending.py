"""The examples in docs/architecture.md work as they stand."""

import re
import uuid
from pathlib import Path

from without_kernel import judge_value

from checker.catalogue.answers import base, raises
from checker.catalogue.key import Expected
from checker.grade.sentences import message
from checker.judge import numbers
from checker.kernel.observation import Reading
from checker.values import capture
from checker.values.capture import READERS

GUIDE = next(path for folder in Path(__file__).parents if (path := folder / "docs" / "architecture.md").exists())
KIND, DIAGNOSIS, READER = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)


def names_from(example, *modules):
    """Runs an example with the imports of the files beside which it would stand."""
    namespace = {name: thing for module in modules for name, thing in vars(module).items()}
    exec(example, namespace)
    return namespace


def test_the_kind_of_answer():
    answer = names_from(KIND, base, raises)["LongTextAnswer"](name="x", min_words=2)
    messages = [message("x", answer.judge(Reading(value=text), Expected())) for text in ("Two words", "One")]
    assert messages == ["Check passed: x is right.", "Not yet: x has only 1 word. Write some more."]
    assert answer.for_release() == {"name": "x", "min_words": 2}


def test_the_diagnosis(monkeypatch):
    added = names_from(DIAGNOSIS, base, numbers)
    monkeypatch.setattr(numbers, "_RELATIONS", [(added["DOUBLED"], added["_is_doubled"])])
    assert judge_value(14, 7).message == "Not yet: x is 14. Did you count everything twice?"


def test_the_value_type(monkeypatch):
    monkeypatch.setitem(READERS, *names_from(READER, capture)["READERS"].popitem())
    assert [judge_value(uuid.UUID(int=n), uuid.UUID(int=1)).status for n in (1, 2)] == ["passed", "wrong"]
