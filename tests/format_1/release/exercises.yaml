format: 1
title: Exercises
limits:
  cell_seconds: 30
  notebook_seconds: 120
  memory_mb: 2048
exercises:
- id: '1'
  notebook: lab.ipynb
  points: 3.0
  hints:
  - Read the file.
  - Add it up.
  answers:
  - total
  - tolerance:
      absolute: 0.01
    name: table
  - name: why
    review: Your teacher reads this.
