format: 1
exercises:
  - id: 1
    notebook: lab.ipynb
    points: 3
    answers:
      - {name: total, mistakes: [{value: total - 7, say: You left out the last row., credit: 0.5}]}
      - {name: table, tolerance: 0.01}
      - {name: why, review: Gives a reason.}
    hints: [Read the file., Add it up.]
