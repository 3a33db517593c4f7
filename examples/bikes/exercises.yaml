format: 1
title: Bike hire
variants:
  count: 4
  parameters: {home: [Leeds, York, Hull, Bath], far: [8, 10, 12]}
  sample: {data/trips.csv: 0.8}
exercises:
  - id: 1
    notebook: bikes.ipynb
    task: Set `long_trips` to the number of trips of more than {{ far }} km.
    answers:
      - name: long_trips
        mistakes: [{value: (trips.km < far).sum(), say: "Those are the trips of less than {{ far }} km."}]
  - id: 2
    notebook: bikes.ipynb
    task: Set `query` to SQL that gives each `bike` with its mean `km`, for the trips in {{ home }}.
    answers:
      - {name: "pd.read_sql(query, db).to_numpy()", label: the result of query, any_order: true}
    hints: ["Keep the rows of {{ home }} with WHERE, and then group them."]
  - id: 3
    notebook: bikes.ipynb
    task: Draw a bar for each kind of bike, with its mean price in {{ home }}. Label the axis of the prices.
    answers:
      - {name: the chart, plot: true}
  - id: 4
    notebook: bikes.ipynb
    task: >
      Fit a `model` that predicts `late` with an F1 of at least 0.8. New trips have every column but `late` and `price`.
    answers:
      - name: model
        held_out: {data: reference/new_trips.csv, target: late, metric: f1}
        at_least: 0.8
