# yaml-language-server: $schema=exercises.schema.json
format: 1
title: Classification metrics

exercises:
  - id: 1
    title: A smoke alarm's four outcomes
    notebook: classification_metrics.ipynb
    task: |
      A smoke alarm predicts "there is a fire". Name the outcome in each case.

      - `rings_with_fire`: it rings, and the curtains are burning.
      - `rings_for_toast`: it rings, and someone is only making toast.
      - `silent_with_fire`: it stays silent while the shed burns.
      - `silent_all_night`: it stays silent through an ordinary night.
    choices: [true positive, false positive, false negative, true negative]
    answers:
      - name: rings_with_fire
        mistakes:
          - {value: true negative, say: 'A fire is bad news, but "positive" only means that the alarm said yes.'}
      - name: rings_for_toast
        mistakes:
          - {value: false negative, say: "The second word is what the alarm said, not what was really there."}
      - name: silent_with_fire
        mistakes:
          - {value: false positive, say: "There was a fire, but the second word describes the alarm. Did it ring?"}
      - name: silent_all_night
        mistakes:
          - {value: true positive, say: 'A quiet night is good news, but "positive" means that the alarm rang.'}
    hints:
      - Find the second word first. Did the alarm say yes or no?
      - Now the first word. Was the alarm right?

  - id: 2
    title: Count the ten tickets
    notebook: classification_metrics.ipynb
    task: |
      Flag the tickets in `ten` at cut-off 3. Set `caught`, `false_alarms`, `missed` and `correctly_left`
      to the number of tickets with each outcome. Count on paper or with code.
    at: cell  # exercise 4 counts the same four outcomes, perhaps under the same names
    answers:
      - name: caught
        mistakes:
          - value: ten_matrix[0, 0]
            say: Those are the tickets that were rightly not flagged. scikit-learn's order is TN, FP, FN, TP.
          - value: flag_report(ten["escalated"], ten["points"] > 3)["caught"]
            say: A ticket exactly at the cut-off is flagged too. Use >=, not >.
          - value: (ten["points"] >= 3).sum()
            say: Count only the flagged tickets that went on to escalate, and check your cut-off.
      - name: false_alarms
        mistakes:
          - value: missed
            say: A false alarm was flagged and did not escalate. Did you count the opposite case?
      - name: missed
        mistakes:
          - value: false_alarms
            say: A miss escalated without being flagged. Did you count the opposite case?
      - name: correctly_left
        mistakes:
          - value: caught
            say: Those are the rightly flagged tickets. Did you read the matrix with the escalated class first?
          - value: (ten["points"] < 3).sum()
            say: Those are all the unflagged tickets, and some of them escalated.
    hints:
      - Mark the rows whose points reach the cut-off. Those are the flagged tickets.
      - Split the flagged rows by the `escalated` column, then the other rows. The four counts add up to ten.

  - id: 3
    title: Metrics of the ten tickets
    notebook: classification_metrics.ipynb
    task: |
      For the same ten tickets at cut-off 3, set `ten_accuracy`, `ten_precision`, `ten_recall` and `ten_f1`.
      Then set `never_accuracy` to the accuracy of flagging no ticket at all.
      Give shares between 0 and 1, to at least three decimals.
    tolerance: 0.0005
    answers:
      - name: ten_accuracy
        mistakes:
          - {value: caught / 10, say: A ticket that was rightly left alone is a correct call too.}
      - name: ten_precision
        mistakes:
          - {value: ten_recall, say: "That is recall. Precision divides by the flagged tickets."}
          - {value: caught / false_alarms, say: "Divide by all the flagged tickets, not only the false alarms."}
          - {value: ten_accuracy, say: "That is accuracy. Precision looks at the flagged tickets alone."}
      - name: ten_recall
        mistakes:
          - {value: ten_precision, say: "That is precision. Recall divides by the tickets that escalated."}
          - {value: caught / 10, say: "You divided by all tickets. Which tickets is recall about?"}
      - name: ten_f1
        mistakes:
          - value: (ten_precision + ten_recall) / 2
            say: That is the plain mean. F1 is the harmonic mean, which leans to the smaller value.
      - name: never_accuracy
        mistakes:
          - {value: 0, say: "Flagging nothing catches nothing, but it is right about every calm ticket."}
    hints:
      - Write down the four counts first, then use the table of formulas.
      - If nothing is flagged, which tickets have been called correctly?

  - id: 4
    title: Precision and recall at 3 points
    notebook: classification_metrics.ipynb
    task: |
      On `valid`, flag the tickets with 3 points or more. Count the four outcomes, and compute `precision_3`
      and `recall_3` from them, each rounded to 3 decimals.
    points: 2
    decimals: 3
    answers:
      - name: precision_3
        mistakes:
          - value: tp / (tp + fn)
            say: That is recall. Which one divides by the flagged tickets? In a call, y comes before the flags.
          - value: tp / (tp + fp + fn + tn)
            say: You divided by all tickets. Which tickets is precision about?
          - value: tp / fp
            say: You divided by the false alarms alone. The caught tickets were flagged too.
          - value: (tp + tn) / len(y)
            say: That is accuracy. Precision looks at the flagged tickets alone.
          - value: tn / (tn + fp)
            say: That is specificity, which is about the calm tickets. Precision is about the flagged ones.
          - value: tn / (tn + fn)
            say: That treats the calm tickets as class 1. scikit-learn's matrix unpacks as TN, FP, FN, TP.
          - value: y[points > 3].mean()
            say: &strictly A ticket with exactly 3 points is flagged too. Use >=, not >.
          - value: y[points >= 2].mean()
            say: &too_low That is the value at 2 points or more. Check your cut-off.
          - value: train["escalated_72h"][points_score(train) >= 3].mean()
            say: &on_train That is the value on train. Use valid.
          - value: test["escalated_72h"][points_score(test) >= 3].mean()
            say: &on_test That is the value on test, which is kept for the very end. Use valid.
      - name: recall_3
        mistakes:
          - value: tp / (tp + fp)
            say: That is precision. Which one divides by the tickets that escalated?
          - value: tp / (tp + fp + fn + tn)
            say: You divided by all tickets. Which tickets is recall about?
          - value: tp / fn
            say: You divided by the missed tickets alone. The caught ones escalated too.
          - value: (tp + tn) / len(y)
            say: That is accuracy. Recall looks at the escalated tickets alone.
          - value: tn / (tn + fp)
            say: That is specificity, the recall of the calm tickets. scikit-learn's order is TN, FP, FN, TP.
          - value: (points > 3)[y == 1].mean()
            say: *strictly
          - value: (points >= 2)[y == 1].mean()
            say: *too_low
          - value: (points_score(train) >= 3)[train["escalated_72h"] == 1].mean()
            say: *on_train
          - value: (points_score(test) >= 3)[test["escalated_72h"] == 1].mean()
            say: *on_test
    hints:
      - "`points >= 3` is True for each flagged ticket, and `y == 1` for each one that escalated."
      - Join two such columns with `&`, turn one round with `~`, and count with `.sum()`.
      - Both metrics have the caught tickets on top. Ask "of which tickets?" to find what goes below.

  - id: 5
    title: The report at 2 points
    notebook: classification_metrics.ipynb
    task: Use `flag_report` to set `report_2` to the report on `valid` at cut-off 2. Could the senior team cope?
    answers:
      - name: report_2
        mistakes:
          - value: flag_report(y, points > 2)
            say: That report flags from 3 points up. A ticket exactly at the cut-off is flagged too, so use >=.
          - value: flag_report(y, points >= 1)
            say: That report flags too many. Check your cut-off.
          - value: flag_report(y, points == 2)
            say: That flags only the tickets exactly at the cut-off. Those above it are flagged too.
          - value: flag_report(points >= 2, y)
            say: The arguments are exchanged. What happened comes first, then the flags.
          - value: flag_report(train["escalated_72h"], points_score(train) >= 2)
            say: That is the report on train. Use valid.
          - value: flag_report(test["escalated_72h"], points_score(test) >= 2)
            say: That is the report on test, which is kept for the very end. Use valid.
    hints:
      - "`flag_report` takes what really happened, then one True or False for each ticket."
      - Comparing `points` with a number gives those flags.

  - id: 6
    title: Choose a cut-off
    notebook: classification_metrics.ipynb
    task: |
      Compare the cut-offs from zero to five on `valid`. Set `most_accurate_cutoff` to the one with the highest
      accuracy, and `best_cutoff` to the one that catches most while flagging at most 20% of the tickets.
    typed_in_credit: 1  # students may read these off their table
    answers:
      - name: most_accurate_cutoff
        mistakes:
          - {value: 5, say: "Flagging nothing comes close, but another cut-off is a little more accurate."}
          - {value: best_cutoff, say: "Look at the accuracy column alone, and check that you flag with >=."}
      - name: best_cutoff
        mistakes:
          - {value: 2, say: "With >=, that cut-off flags more tickets than the senior team can review."}
          - {value: 0, say: "That catches everything by flagging everything. Keep within the capacity."}
          - {value: most_accurate_cutoff, say: "That fits the capacity, but another cut-off fits and catches more."}
    hints:
      - Call `flag_report` in a loop, and put the reports in a DataFrame.
      - For the second answer, first strike out the rows whose "share flagged" is too high.

  - id: 7
    title: A fraud detector
    notebook: classification_metrics.ipynb
    task: |
      A detector flags 80 payments, and 20 of them are fraud. There were 50 frauds in all.
      Set `fraud_false_alarms`, `fraud_missed`, `fraud_precision` and `fraud_recall`.

      Then say what each metric means for the bank, in one sentence each and without jargon:
      set `fraud_precision_meaning` and `fraud_recall_meaning` to text in quotes.
    points: 3
    answers:
      - name: fraud_false_alarms
        mistakes:
          - {value: fraud_flagged, say: "Those are all the flagged payments. Some of them really were fraud."}
      - name: fraud_missed
        mistakes:
          - {value: fraud_total, say: "Those are all the frauds. Some of them were caught."}
      - name: fraud_precision
        mistakes:
          - {value: fraud_recall, say: "That is recall. Precision divides by the flagged payments."}
          - {value: fraud_caught / fraud_false_alarms, say: "Divide by all flagged payments, not the false alarms."}
          - {value: fraud_total / fraud_flagged, say: "Not every fraud was among the flagged payments."}
      - name: fraud_recall
        mistakes:
          - {value: fraud_precision, say: "That is precision. Recall divides by all the frauds."}
          - {value: fraud_caught / fraud_missed, say: "Divide by all the frauds, not only the missed ones."}
      - name: fraud_precision_meaning
        review: Says that a quarter of the flagged payments are fraud, or that most flags trouble honest customers.
      - name: fraud_recall_meaning
        review: Says that two in five frauds are caught, or that most fraud still goes through.
    hints:
      - Draw the table of four outcomes. The task gives you one cell, one row total and one column total.
      - Start one sentence with "Of the payments we flag", and the other with "Of all the frauds".

  - id: 8
    title: Choose the metric
    notebook: classification_metrics.ipynb
    task: |
      What would you watch most closely in each case?

      - `spam_metric`: a spam filter, where a real email in the spam folder may never be read.
      - `screening_metric`: a first screening for a disease, where everyone flagged gets a second, better test.
      - `larkfield_metric`: Larkfield, where a miss angers a customer and the senior team's time is limited.

      "both" stands for precision and recall together, within the capacity.
    choices: [accuracy, precision, recall, both]
    answers:
      - name: spam_metric
        mistakes:
          - {value: recall, say: "A spam that slips through costs a click. What does a false alarm cost?"}
          - {value: accuracy, say: "That counts a lost email and a missed spam as equally bad. Are they?"}
      - name: screening_metric
        mistakes:
          - {value: precision, say: "The second test clears a false alarm. Who catches a miss?"}
          - {value: accuracy, say: "With a rare disease, calling everyone healthy scores very well on that."}
      - name: larkfield_metric
        mistakes:
          - {value: recall, say: "Flagging every ticket makes that perfect. Who would review them?"}
          - {value: precision, say: "Flagging a single sure ticket makes that perfect. What about the others?"}
    hints:
      - For each case, describe one false alarm and one miss. Which would you rather explain to the person affected?
      - One metric falls with every false alarm, and another with every miss.

  - id: 9
    title: The accuracy trap
    notebook: classification_metrics.ipynb
    task: |
      Set `reports` to a DataFrame with the keys of `flag_report` as its columns, and one row for each of three
      rules on `valid`. Label the rows `"never escalate"`, `"rule: priority 1"` and `"points: 3 or more"`.

      A manager sees 84.5% accuracy for never escalating and 83.6% for the points, and wants to drop the points.
      Set `manager_note` to a short paragraph that explains why the higher number is not the better rule.
    points: 2
    answers:
      - name: reports
        any_order: true
        mistakes:
          - value: pd.DataFrame([flag_report(flags, y) for flags in rules.values()], index=list(rules))
            say: The arguments of flag_report are exchanged. What happened comes first, then the flags.
      - name: manager_note
        review: >-
          Says that few tickets escalate, so doing nothing is accurate while it catches none;
          and that the points rule catches some within the team's capacity.
    hints:
      - Each rule is one column of flags. Never escalating is False for every ticket.
      - "`pd.DataFrame` takes a list of dicts as its rows, and their labels as `index=`."
      - For the manager, compare the "caught" column. What is the rule for?

  - id: 10
    title: Tables from pandas and scikit-learn
    notebook: classification_metrics.ipynb
    task: |
      Group **train** by its points. Set `by_points` to a DataFrame with the points as its index (named `points`)
      and two columns: `tickets`, their number, and `rate`, the share that escalated (at least three decimals).

      Set `matrix_3` to scikit-learn's confusion matrix on **valid** at cut-off 3.
    points: 2
    answers:
      - name: by_points
        tolerance: 0.0005
        any_order: true
        mistakes:
          - value: y.groupby(points.rename("points")).agg(tickets="size", rate="mean")
            say: That is the table for valid. This one is about train.
      - name: matrix_3
        mistakes:
          - value: confusion_matrix(points >= 3, y)
            say: It is transposed, as if the arguments were exchanged. What happened comes first, then the flags.
          - value: matrix_3[::-1, ::-1]
            say: You put class 1 first. scikit-learn starts with class 0, the calm tickets.
          - value: confusion_matrix(y, points > 3)
            say: *strictly
          - value: confusion_matrix(train["escalated_72h"], points_score(train) >= 3)
            say: That is the matrix on train. Use valid.
    hints:
      - "`points` describes valid. `points_score` can give train a column of its own."
      - The mean of a column of zeros and ones is the share of ones. `agg` can name the columns it makes.
      - "`confusion_matrix` takes the same two arguments as `flag_report`."

  - id: 11
    title: Macro-averaged recall
    notebook: classification_metrics.ipynb
    task: |
      Write `macro_recall(truth, routed)`. It takes two lists of team names, one entry for each ticket,
      and returns the mean of the recalls of the teams that occur in `truth`. Do not round.
    points: 2
    answers:
      - name: macro_recall(true_teams, routed_teams)
        mistakes:
          - value: np.mean(np.array(true_teams) == np.array(routed_teams))
            say: That is accuracy, which is also the mean weighted by team size. Give each team the same weight.
      - name: macro_recall(["delivery"] * 9 + ["warranty"], ["delivery"] * 10)
        mistakes:
          - {value: 9 / 10, say: "The rare team's only ticket went astray, and that must weigh as much as the large team."}
      - name: macro_recall(["payment", "payment", "payment", "account"], ["payment", "account", "account", "account"])
        hidden: true
    hints:
      - Start with one team. Among the tickets that truly belong to it, what share was routed there?
      - Loop over `set(truth)`, collect each team's recall, and take their plain mean.

  - id: 12
    title: One study, seven numbers
    notebook: beyond_precision_and_recall.ipynb
    task: |
      From `TP`, `FP`, `FN` and `TN`, set `study_accuracy`, `study_precision`, `study_sensitivity`,
      `study_specificity` and `study_f1` (shares, to at least three decimals), and the counts `type_1_errors`
      and `type_2_errors`.
    points: 2
    tolerance: 0.0005
    answers:
      - study_accuracy
      - name: study_precision
        mistakes:
          - {value: TP / (TP + FN), say: "That is sensitivity. Precision divides by all who tested positive."}
          - {value: TP / FP, say: "Divide by all who tested positive, not only the false positives."}
      - name: study_sensitivity
        mistakes:
          - {value: TN / (TN + FP), say: "That is specificity. Sensitivity is about the people who are sick."}
          - {value: TP / (TP + FP), say: "That is precision. Sensitivity is another name for recall."}
      - name: study_specificity
        mistakes:
          - {value: TP / (TP + FN), say: "That is sensitivity. Specificity is about the people who are healthy."}
          - {value: TN / (TN + FN), say: "You divided by all who tested negative. Divide by all who are healthy."}
      - name: study_f1
        mistakes:
          - {value: (study_precision + study_sensitivity) / 2, say: "That is the plain mean. F1 is the harmonic one."}
      - name: type_1_errors
        mistakes:
          - {value: FN, say: "The first type of error is a false alarm."}
      - name: type_2_errors
        mistakes:
          - {value: FP, say: "The second type of error is a miss."}
    hints:
      - Which two counts make up the sick people? Which two make up the healthy ones?
      - Specificity is recall with the roles turned round, so that "healthy" is what you are trying to find.

  - id: 13
    title: A test that finds nobody
    notebook: beyond_precision_and_recall.ipynb
    task: |
      Of 10,000 patients, 10 are sick. A lazy test calls everyone healthy. Set `lazy_accuracy`, `lazy_recall`
      and `lazy_precision`. Use `None` for a metric that is undefined.
    answers:
      - name: lazy_accuracy
        mistakes:
          - {value: 0, say: "The test is useless, and yet it is right about every healthy patient."}
      - name: lazy_recall
        mistakes:
          - {value: 1, say: "Recall is about the sick patients. How many of them were found?"}
      - name: lazy_precision
        mistakes:
          - {value: 0, say: "Look at what you divide by. How many patients were called sick?"}
    hints:
      - Fill in the four counts first. Two of them are empty.
      - Nothing out of ten is a share. Is nothing out of nothing a share?

  - id: 14
    title: Two kinds of mean
    notebook: beyond_precision_and_recall.ipynb
    task: |
      Give the plain and the harmonic mean of each pair, to at least three decimals.

      | Precision | Recall | Set |
      |---|---|---|
      | 1.0 | 0.24 | `plain_a`, `harmonic_a` |
      | 0.6 | 0.58 | `plain_b`, `harmonic_b` |
      | 0.9 | 0.1 | `plain_c`, `harmonic_c` |
    tolerance: 0.0005
    answers:
      - plain_a
      - name: harmonic_a
        mistakes:
          - {value: plain_a, say: "That is the plain mean. The harmonic mean lies nearer the smaller value."}
          - {value: harmonic_a / 2, say: "The factor of two on top is missing."}
          - {value: 0.24 ** 0.5, say: "That is the geometric mean. The harmonic mean takes no square root."}
      - plain_b
      - {name: harmonic_b, tolerance: 0.001}  # cut off, not rounded, is how this one is often printed
      - plain_c
      - name: harmonic_c
        mistakes:
          - {value: plain_c, say: "That is the plain mean. The harmonic mean lies nearer the smaller value."}
    hints:
      - Write a small function for each mean, and call it on each pair.
      - Put brackets around the sum below the line. A mean always lies between its two values.

  - id: 15
    title: F-beta
    notebook: beyond_precision_and_recall.ipynb
    task: |
      Write `f_beta(precision, recall, beta)`. Do not round, and return 0 when both metrics are 0.
      Then try it out, and set `beta_for_recall` to where beta must lie for recall to count more than precision.
    points: 2
    answers:
      - name: f_beta(0.75, 0.5, 1)
        mistakes:
          - {value: (0.75 + 0.5) / 2, say: "That is the plain mean. With equal weights, F-beta is F1."}
      - name: f_beta(0.9, 0.3, 2)
        mistakes:
          - {value: 3 * 0.9 * 0.3 / (2 * 0.9 + 0.3), say: "Beta is squared, both above and below the line."}
          - {value: "f_beta(0.3, 0.9, 2)", say: "Below the line, the weight goes with precision, not with recall."}
      - f_beta(0, 0, 1)
      - name: f_beta(0.4, 0.8, 0.5)
        hidden: true
        mistakes:
          - {value: 1.5 * 0.4 * 0.8 / (0.5 * 0.4 + 0.8), say: "Beta is squared, both above and below the line."}
      - name: beta_for_recall
        choices: [below 1, above 1]
        mistakes:
          - {value: below 1, say: "Try a tiny beta in the formula. Which metric is left?"}
    hints:
      - In Python, a square is written with `**`, not `^`.
      - Deal with the case that would divide by zero first, with an `if`.
      - Give the function a poor precision and a good recall, and watch the score as you change beta.
