"""The JSON Schema of exercises.yaml."""

import json

from checker.catalogue.shape import Catalogue


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Catalogue.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"
