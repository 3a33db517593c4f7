name: check
description: Check one student's notebooks, or grade a class, against an instructor's course.

inputs:
  course:
    description: The folder with the instructor's exercises.yaml. Never take it from the student's repository.
    required: true
  work:
    description: A student's notebook or folder. With `out`, a folder or zip of submissions.
    required: true
  out:
    description: If given, run `check grade` and write the results here. Otherwise run `check all`.
    default: ""
  sandbox:
    description: Confine each notebook. Without it, a notebook can read the solutions.
    default: "true"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        COURSE: ${{ inputs.course }}
      run: |
        "$PYTHON" -P -m venv "$RUNNER_TEMP/check"
        "$RUNNER_TEMP/check/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        if [ -f "$COURSE/requirements.txt" ]; then
          "$RUNNER_TEMP/check/bin/pip" install --quiet --requirement "$COURSE/requirements.txt"
        fi
    - shell: bash
      env:
        PYTHON: ${{ runner.temp }}/check/bin/python
        COURSE: ${{ inputs.course }}
        WORK: ${{ inputs.work }}
        OUT: ${{ inputs.out }}
        SANDBOX: ${{ inputs.sandbox }}
      # -P keeps a student's files from being imported in place of ours.
      run: |
        if [ -n "$OUT" ]; then
          command=(grade "$WORK" --out "$OUT")
          if [ "$SANDBOX" = false ]; then command+=(--no-sandbox); fi
        else
          command=(all --notebook "$WORK")
          if [ "$SANDBOX" != false ]; then command+=(--sandbox); fi
        fi
        "$PYTHON" -P -m checker "${command[@]}" --course "$COURSE"
