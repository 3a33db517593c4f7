format: 1
title: Seedlings
files: [greenhouse.py]

exercises:
  - id: clean
    title: Clean the log
    notebook: growth.ipynb
    task: >-
      Set `clean` to `raw` without repeated rows and rows with gaps,
      and with `species` in lower case and free of stray spaces.
    answers:
      - name: clean
        any_order: true
        mistakes:
          - value: raw.dropna().assign(species=raw["species"].str.strip().str.lower())
            say: Some pots were logged twice.
    hints: [Look at `raw.duplicated()` and `raw.isna()` first.]

  - id: fit
    title: Predict the height
    notebook: growth.ipynb
    task: Fit any scikit-learn `model` on the training set. On the test set, its R² must be at least 0.8.
    answers:
      - name: model.score(X_test, y_test)
        at_least: 0.8
    hints: [A straight line goes a long way here.]

  - id: plot
    title: Show it
    notebook: growth.ipynb
    task: Plot height against light on axes named `ax`. Label them `Light (hours)` and `Height (cm)`.
    answers: [ax.get_xlabel(), ax.get_ylabel()]

  - id: resample
    title: One bootstrap sample
    notebook: growth.ipynb
    task: >-
      With `np.random.default_rng(7)` and one call of its `choice`, draw as many heights from `y_train`
      as it has, with replacement. Set `resampled_mean` to their mean.
    answers:
      - name: resampled_mean
        mistakes:
          - value: y_train.mean()
            say: That is the mean of the heights themselves. Did you draw without replacement?
