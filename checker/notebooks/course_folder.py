"""The fixed names in a course folder."""

CATALOGUE = "exercises.yaml"
SCHEMA = "exercises.schema.json"
STARTERS = "exercises"
REFERENCES = "reference"
KEY = "exercises.key"  # only in a release
FOR_COLAB = "colab"  # in a release: its starters for Colab, and a zip for them
IN_ZIP = "course"  # the folder in that zip

BUILT_STAMP = "check_built"  # in the metadata of a starter that `check build` wrote
