"""The base of every mapping in exercises.yaml, and the types of its values."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, WithJsonSchema, model_validator

from checker.yaml_text.literals import is_empty

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = Annotated[Text, WithJsonSchema({"type": ["string", "number", "boolean"]})]  # text, even if it looks like 1.10
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    """Each field is a YAML key. Its description goes into the JSON Schema, and so into editors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, raw: Any) -> Any:
        """A key with nothing after it counts as not given, unless it takes any value and so may mean None."""
        if not isinstance(raw, dict):
            return raw
        optional = {key for key, field in cls.model_fields.items() if field.annotation is not Any}
        return {key: item for key, item in raw.items() if not (key in optional and is_empty(item))}
