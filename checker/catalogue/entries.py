"""Turns an entry under `answers` into an answer of the right kind.

The keys that an entry may have are gathered from the kinds, so nothing here names one of them.
"""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, GetPydanticSchema, create_model

from checker.answers.base import Answer
from checker.answers.kinds import KINDS
from checker.yaml_text.section import Section

_FIELDS = {key: field for kind in reversed(KINDS) for key, field in kind.model_fields.items() if not field.exclude}
SHARED_KEYS = tuple(key for key in _FIELDS if any(key in kind.shared_keys for kind in KINDS))


def _section_with(name: str, keys: Iterable[str]) -> type[Section]:
    fields: dict[str, Any] = {key: (_FIELDS[key].annotation, _FIELDS[key]) for key in keys}
    return create_model(name, __base__=Section, **fields)


AnswerEntry = _section_with("Answer", _FIELDS)
if TYPE_CHECKING:  # mypy cannot inherit from a class that is made at run time
    SharedKeys = Section
else:
    SharedKeys = _section_with("SharedKeys", SHARED_KEYS)


def _as_mapping(raw: Any) -> Any:
    return {"name": raw} if isinstance(raw, str) else raw


# The type of an item of `answers`. It is checked as an entry, and `to_answer` then makes it an Answer.
ListedAnswer = Annotated[
    Answer,
    GetPydanticSchema(lambda _, handler: handler(AnswerEntry)),
    BeforeValidator(_as_mapping, json_schema_input_type=str | AnswerEntry),
]


def to_answer(entry: Section, exercise: str, from_exercise: Mapping[str, Any]) -> Answer:
    """`from_exercise` holds the shared keys, which count unless the entry has its own."""
    written = {key: getattr(entry, key) for key in entry.model_fields_set}
    keys = {**from_exercise, **written}
    kind = next((kind for kind in KINDS if kind.is_chosen(keys)), KINDS[-1])
    if kind.name_is_code and keys["name"].isidentifier():
        keys["name"] = unicodedata.normalize("NFKC", keys["name"])  # as Python does with names
    keys |= {"label": keys.get("label", keys["name"]), "exercise": exercise}
    its_keys = {key: value for key, value in keys.items() if key in kind.model_fields}
    return kind.model_construct(written_keys=frozenset(key for key in written if written[key] != ()), **its_keys)


def foreign_keys(answer: Answer) -> list[str]:
    """Keys that were written in the answer, and belong to another kind. A shared key merely has no effect."""
    return sorted(answer.written_keys - type(answer).model_fields.keys() - set(SHARED_KEYS))
