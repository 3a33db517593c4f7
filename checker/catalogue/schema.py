"""The JSON Schema of exercises.yaml."""

import json
from collections.abc import Sequence
from typing import Any

from checker.catalogue.shape import Catalogue


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Catalogue.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


def keys_at(parents: Sequence[str]) -> list[str]:
    """The keys that may stand below these, as in `keys_at(["exercises", "answers"])`."""
    schema = json.loads(schema_text())
    section = schema
    for key in parents:
        section = schema["$defs"][_section_named_in(section["properties"][key])]
    return list(section["properties"])


def _section_named_in(part: dict[str, Any]) -> str | None:
    if "$ref" in part:
        return str(part["$ref"]).rpartition("/")[2]
    inner_parts = [part["items"]] if "items" in part else part.get("anyOf", [])
    return next(filter(None, map(_section_named_in, inner_parts)), None)
