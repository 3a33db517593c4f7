format: 1
title: Exercises
limits:
  cell_seconds: 30
  notebook_seconds: 120
  memory_mb: 2048
exercises:
- id: '1'
  notebook: lab.py
  answers:
  - stack.pop()
  - clean(v=xs)
- id: '2'
  notebook: lab.py
  answers:
  - stack.pop() + 1
  - sum(xs)
