"""Made-up plots of one small table: for each task a solution, and other code with what is to be said of it."""

GIVEN = """
import numpy as np, pandas as pd, matplotlib.pyplot as plt
dice = np.random.default_rng(1)
df = pd.DataFrame({
    "town": np.resize(["Leeds", "York", "Hull", "York"], 48), "kind": np.resize(["a", "b", "b"], 48),
    "day": pd.date_range("2024-01-31", periods=48, freq="ME"), "week": range(1, 49),
    "sales": dice.normal(50, 9, 48).round(2), "cost": dice.normal(30, 6, 48).round(2),
})
means = df.groupby("town").sales.mean()
wide = df.pivot_table("sales", "town", "kind")
"""
RIGHT, TEACHER = "Check passed", "For review"

# Each is the solution's code, the task's words, and the attempts.
TASKS = {
    "bars": ("plt.bar(means.index, means)", "", {
        "means.plot.barh(color='red')": RIGHT,
        "means.sort_values().round(2).plot.bar(); plt.close()": RIGHT,
        "plt.bar(range(3), means); plt.xticks(range(3), ['Hull!', 'LEEDS', 'Y']); plt.clf()": RIGHT,
        "for town in ['York', 'Hull', 'Leeds']: plt.bar(town, means[town], width=1)": RIGHT,
        "sns.barplot(df, x='town', y='sales', hue='town', capsize=0.2, n_boot=5); plt.axhline(50)": RIGHT,
        "px.bar(means.reset_index(), y='town', x='sales')": RIGHT,
        "px.histogram(df, x='town', y='sales', histfunc='avg')": RIGHT,
        "alt.Chart(df).mark_bar().encode(x='town', y='mean(sales)')": RIGHT,
        "plt.plot(df.cost); plt.figure(); means.plot.bar()": RIGHT,
        "df.groupby('town').cost.mean().plot.bar()": "The bars show `cost`. Which column does the task ask for?",
        "alt.Chart(df).mark_bar().encode(x='town', y='mean(cost)')": "The bars show `cost`.",
        "df.groupby('town').sales.median().plot.bar()": "in the plot, the bar at 'Hull' is",
        "px.bar(df, x='town', y='sales')": "the bar at 'Hull' is",
        "plt.bar(means.index[::-1], means)": "at other places",
        "plt.bar(range(3), means)": "does not say what each stands for",
        "df.groupby('town').kind.count().plot.bar()": "the bar at 'Hull' is 12",
        "means.head(2).plot.bar()": "has 2 bars; some are missing",
        "means.plot()": "shows a line. Which kind",
        "means.plot.pie()": "shows a pie",
        "plt.figure(); plt.title('Sales')": "is empty",
        "total = 3": "draws no figure",
        "means.plot.bar(); plt.plot([0, 1, 2], [3, 40, 9])": TEACHER,
        "plt.subplot(projection='polar').bar([0, 1, 2], means)": TEACHER,
        "alt.Chart(df).mark_bar().encode(x='town', y='sales').transform_filter('datum.week > 2')": TEACHER,
        "bokeh_chart = None": TEACHER,
    }),
    "sorted bars": ("means.sort_values().plot.barh()", "Draw horizontal bars, sorted by the sales.", {
        "sns.barplot(df, y='town', x='sales', order=means.sort_values().index, errorbar=None)": RIGHT,
        "means[means.sort_values().index[[1, 0, 2]]].plot.barh()": "in another order",
        "means.sort_values().plot.bar()": "What should go across",
    }),
    "falling bars": ("means.sort_values(ascending=False).plot.bar()", "Draw the bars in descending order.", {
        "px.bar(means).update_xaxes(categoryorder='total descending')": RIGHT,
        "alt.Chart(df).mark_bar().encode(alt.X('town', sort='-y'), y='mean(sales)')": RIGHT,
        "means.sort_values().plot.barh()": RIGHT,
        "means.sort_values().plot.bar()": "in another order",
    }),
    "side by side": ("wide.plot.bar()", "Draw the two kinds side by side.", {
        "wide.plot.bar(stacked=True)": "is not drawn side by side",
        "plt.bar(wide.index, wide.a, label='A'); plt.bar(wide.index, wide.b, label='B'); plt.legend()": "side by side",
        "wide.plot.bar(); plt.legend(['b', 'a'])": "is 'b' the right name",
    }),
    "steps": ("plt.plot([0, 0, 0.5, 0.5, 1], [0, 0.6, 0.6, 1, 1]); plt.plot([0, 1], [0, 1])", "Plot the ROC curve.", {
        "plt.plot([0, 0, 0, 0.5, 0.5, 1], [0, 0.3, 0.6, 0.6, 1, 1])": RIGHT,
        "x, y = [0, 0, 0.5, 0.5, 1], [0, 0.6, 0.6, 1, 1]; plt.plot(x, y); plt.fill_between(x, y); plt.plot([0, 1], [0, 1])": RIGHT,
        "plt.plot([0, 0, 0.5, 0.5, 1], [0, 0.5, 0.5, 1, 1])": "Not yet",
    }),
    "a mean": ("px.histogram(df, x='sales').add_vline(df.sales.mean())", "", {
        "plt.hist(df.sales); plt.plot([df.sales.mean()] * 2, [0, 9])": RIGHT,
        "plt.hist(df.sales); plt.axhline(df.sales.mean())": "lacks a line across it",
        "plt.hist(df.sales[df.sales > 40]); plt.axvline(df.sales.mean())": "of other data",
    }),
    "shares": ("df.town.value_counts(normalize=True).plot.bar()", "", {
        "sns.histplot(df.town, stat='probability')": RIGHT,
        "(100 * df.town.value_counts(normalize=True)).plot.bar()": "That is a percentage",
    }),
    "grouped bars": ("wide.plot.bar()", "", {
        "sns.barplot(df, x='town', y='sales', hue='kind', errorbar=None)": RIGHT,
        "for n, kind in enumerate(wide): plt.bar(np.arange(3) + 0.4 * n, wide[kind], 0.4, label=kind)\n"
        "plt.xticks(np.arange(3) + 0.2, wide.index); plt.legend()": RIGHT,
        "wide.plot.bar(legend=False)": "has no legend",
        "wide.a.plot.bar()": "some are missing",
    }),
    "stacked bars": ("wide.plot.bar(stacked=True)", "", {
        "px.bar(wide)": RIGHT,
        "wide.plot.bar()": "is not stacked",
    }),
    "line": ("plt.plot(df.day, df.sales); plt.xlabel('Day'); plt.title('Sales')", "", {
        "df.plot('day', 'sales', title='What we sold')": RIGHT,
        "sns.lineplot(df, x='day', y='sales', marker='o'); plt.suptitle('S')": RIGHT,
        "px.line(df, x='day', y='sales', title='S')": RIGHT,
        "alt.Chart(df, title='S').mark_line().encode(x='day', y='sales')": RIGHT,
        "plt.plot(df.day, df.sales)": "has no x label or title.",
        "plt.plot(df.day, df.cost)": "The line shows `cost`",
        "plt.plot(df.sales)": "at other places",
        "df.sort_values('sales').pipe(lambda d: plt.plot(d.day, d.sales))": "in another order",
        "plt.plot(df.day[:40], df.sales[:40])": "40 points in a line; some are missing",
        "plt.plot(df.day, df.sales.rolling(2, 1).mean())": "which is not right",
        "df.plot('day', ['sales', 'cost'])": "2 lines; some are extra",
        "plt.scatter(df.day, df.sales)": "shows points",
    }),
    "two lines": ("df.plot('week', ['sales', 'cost'], logy=True)", "", {
        "plt.semilogy(df.week, df.cost, label='c'); plt.plot(df.week, df.sales, label='s'); plt.legend()": RIGHT,
        "px.line(df, x='week', y=['sales', 'cost'], log_y=True)": RIGHT,
        "df.plot('week', ['sales', 'cost'])": "Which scale does the task ask for on its y axis?",
        "df.plot('week', 'sales', logy=True)": "1 line; some are missing",
    }),
    "curve": ("x = np.linspace(0, 6, 100); plt.plot(x, np.sin(x))", "", {
        "x = np.arange(0, 6.01, 0.2); plt.plot(x, np.sin(x))": RIGHT,
        "x = np.linspace(0, 3, 100); plt.plot(x, np.sin(x))": "Not yet",
        "x = np.linspace(0, 6, 50); plt.plot(x, 0.9 * np.sin(x))": "Not yet",
        "x = np.linspace(0, 6, 100); plt.plot(x, 0.995 * np.sin(x))": "Not yet",
        "x = np.linspace(0, 6, 100); plt.plot(x, np.sin(x)); plt.xlim(0, 2)": "its axes show another part",
    }),
    "points": ("plt.scatter(df.cost, df.sales)", "", {
        "plt.plot(df.cost[::-1], df.sales[::-1], 'o')": RIGHT,
        "sns.regplot(df, x='cost', y='sales', n_boot=5)": RIGHT,
        "px.scatter(df, x='cost', y='sales', color='town')": RIGHT,
        "alt.Chart(df).mark_circle().encode(x='cost', y='sales', color='week')": RIGHT,
        "plt.scatter(df.sales, df.cost)": "What should go across",
        "plt.scatter(df.week, df.sales)": "The x axis shows `week`",
        "plt.scatter(df.cost[1:], df.sales[1:])": "47 points; some are missing",
        "plt.scatter(sorted(df.cost), sorted(df.sales))": "Not yet",
        "plt.hexbin(df.cost, df.sales, gridsize=4)": TEACHER,
    }),
    "groups": ("sns.scatterplot(df, x='cost', y='sales', hue='kind')", "", {
        "for kind, rows in df.groupby('kind'): plt.scatter(rows.cost, rows.sales, label=kind)\nplt.legend()": RIGHT,
        "px.scatter(df, x='cost', y='sales', color='kind')": RIGHT,
        "sns.scatterplot(df, x='cost', y='sales', hue='town')": "not in the groups",
    }),
    "shades": ("plt.scatter(df.cost, df.sales, c=df.week)", "", {
        "sns.scatterplot(df, x='cost', y='sales', hue='week')": RIGHT,
        "plt.scatter(df.cost, df.sales, c=df.cost)": TEACHER,
    }),
    "fit": ("sns.regplot(df, x='cost', y='sales', n_boot=5); plt.axhline(df.sales.mean())", "", {
        "plt.scatter(df.cost, df.sales); plt.plot(df.cost, np.polyval(np.polyfit(df.cost, df.sales, 1), df.cost))\n"
        "plt.hlines(df.sales.mean(), 20, 40)": RIGHT,
        "sns.regplot(df, x='cost', y='sales', ci=None)": "lacks a line",
        "plt.scatter(df.cost, df.sales); plt.axhline(df.sales.mean())": "lacks something",
        "sns.regplot(df, x='cost', y='sales', ci=None, order=2); plt.axhline(df.sales.mean())": "Not yet",
    }),
    "histogram": ("sns.histplot(df.sales)", "", {
        "plt.hist(df.sales, 23, rwidth=0.5, density=True)": RIGHT,
        "df.hist('sales', histtype='step')": RIGHT,
        "plt.hist(df.sales, orientation='horizontal')": RIGHT,
        "sns.histplot(df, x='sales', kde=True, element='step')": RIGHT,
        "counts, edges = np.histogram(df.sales); plt.stairs(counts, edges)": RIGHT,
        "px.histogram(df, x='sales')": RIGHT,
        "alt.Chart(df).mark_bar().encode(alt.X('sales', bin=True), y='count()')": RIGHT,
        "plt.hist(df.cost)": "The histogram shows `cost`",
        "plt.hist(df.cost, [0, 1000])": "Not yet",
        "plt.hist(df.sales[1:])": "of other data",
        "plt.hist([*df.sales, *df.sales])": "of other data",
        "plt.hist(df.sales, range=(45, 55))": "another part",
        "plt.bar(df.week, df.sales)": "shows bars",
    }),
    "five bins": ("plt.hist(df.sales, bins=5, density=True)", "Show the density of the sales in five bins.", {
        "sns.histplot(df.sales, bins=5, stat='density')": RIGHT,
        "plt.hist(df.sales, density=True)": "in other bins",
        "plt.hist(df.sales, 5)": "counts, shares or densities",
    }),
    "density": ("sns.kdeplot(df.sales)", "", {
        "df.sales.plot.kde()": RIGHT,
        "sns.kdeplot(df.sales, fill=True)": RIGHT,
        "sns.kdeplot(df.cost)": "Not yet",
    }),
    "boxes": ("sns.boxplot(df, x='town', y='sales')", "", {
        "df.boxplot('sales', by='town', whis=0.5)": RIGHT,
        "sns.boxplot(df, y='town', x='sales', showfliers=False); sns.stripplot(df, y='town', x='sales')": RIGHT,
        "px.box(df, x='town', y='sales')": RIGHT,
        "alt.Chart(df).mark_boxplot().encode(x='town', y='sales')": RIGHT,
        "sns.boxplot(df, x='town', y='cost')": "The boxes show `cost`",
        "plt.boxplot([rows.sales for _, rows in df.groupby('town')])": TEACHER,
        "plt.boxplot(df.sales)": "1 box; some are missing",
        "sns.violinplot(df, x='town', y='sales')": TEACHER,
    }),
    "heat map": ("sns.heatmap(wide)", "", {
        "plt.imshow(wide); plt.colorbar()": RIGHT,
        "sns.heatmap(wide[::-1].T, annot=True)": RIGHT,
        "px.imshow(wide)": RIGHT,
        "alt.Chart(df).mark_rect().encode(x='kind', y='town', color='mean(sales)')": RIGHT,
        "plt.pcolormesh(wide.to_numpy().T)": "What should each row stand for",
        "sns.heatmap(wide + np.eye(3, 2))": "a cell is",
    }),
    "panels": ("_, (a, b) = plt.subplots(2); a.hist(df.sales); b.scatter(df.cost, df.sales)", "", {
        "plt.scatter(df.cost, df.sales); plt.figure(); plt.hist(df.sales)": RIGHT,
        "plt.hist(df.sales)": "has 1 panel",
        "_, (a, b) = plt.subplots(2); a.hist(df.sales); b.scatter(df.sales, df.cost)": "panel 2 of the plot is not right",
    }),
    "unread": ("sns.violinplot(df, x='town', y='sales')", "", {"means.plot.bar()": TEACHER}),
}  # fmt: skip
