"""The fixed names in a course folder."""

CATALOGUE = "exercises.yaml"
SCHEMA = "exercises.schema.json"
STARTERS = "exercises"
REFERENCES = "reference"
KEY = "exercises.key"  # only in a release
