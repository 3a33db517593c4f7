format: 1
title: Exercises
limits:
  cell_seconds: 20.0
  notebook_seconds: 60.0
  memory_mb: 2048
seed: 7
exercises:
- id: first
  notebook: lab.ipynb
  task: Make a list.
  answers:
  - name: xs
    at: cell
- id: again
  notebook: lab.ipynb
  task: Add to it.
  answers:
  - xs
- id: pair
  notebook: lab.ipynb
  task: Choose two numbers.
  answers:
  - name: the pair adds up
    test: packed:eJxLLC5OLSpRyEnN0yhIzCzSVLC1VTDiSoSIFpfmIkQNDXQUlEIyUhVKyvMVijPyS3NSFBJTUhRKCxRK8hVKUvP0lLgA7F4Yzg==
- id: biggest
  notebook: lab.ipynb
  task: Find the largest.
  answers:
  - name: biggest
    uses:
    - for
    avoids:
    - max
    inputs: '[(list(range(-n, 0)),) for n in range(1, 9)]'
- id: greet
  notebook: lab.ipynb
  task: Greet.
  answers:
  - name: greet('Bo')
    printed: true
- id: shown
  notebook: lab.ipynb
  task: Display the total.
  answers:
  - name: the total
    cell: shown
- id: printed
  notebook: lab.ipynb
  task: Print them.
  answers:
  - name: the report
    cell: printed
- id: dice
  notebook: lab.ipynb
  task: Throw dice.
  answers:
  - name: throws
    label: your throws
- id: plot
  notebook: lab.ipynb
  task: Draw them.
  points: 3.0
  answers:
  - name: the plot
    cell: figure
    points: 3.0
    review: Your teacher reads this.
- id: why
  notebook: lab.ipynb
  task: Say why.
  answers:
  - name: your reasoning
    cell: text
    review: Your teacher reads this.
