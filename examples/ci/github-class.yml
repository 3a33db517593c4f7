# .github/workflows/grade.yml in the instructor's private repository, which holds the course and submissions/.
# Replace OWNER/check with this project's repository.
name: grade
on: workflow_dispatch
permissions:
  contents: read

jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/check@main
        with:
          course: .
          work: submissions
          out: graded
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: graded
          path: graded
          include-hidden-files: true # `check export` reads graded/.check
