# .github/workflows/check.yml in each student's repository: feedback on every push.
# Replace OWNER/check with this project's repository, and INSTRUCTOR/course with one that holds a release.
name: check
on: push
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          path: student
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: INSTRUCTOR/course
          path: course
          persist-credentials: false
      - uses: OWNER/check@main
        with:
          course: course
          work: student
