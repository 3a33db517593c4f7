"""The fixed names in a course folder."""

CATALOGUE = "exercises.yaml"
SCHEMA = "exercises.schema.json"
STARTERS = "exercises"
REFERENCES = "reference"
KEY = "exercises.key"  # only in a release

BUILT_STAMP = "check_built"  # in the metadata of a starter that `check build` wrote
