"""The base of every record that is stored or sent as JSON."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")
