"""The plots of one entry."""

from benchmarks.stats.confidence import Reliability
from benchmarks.stats.intervals import Figure
from benchmarks.tracks.attribution import TOLERANCES
from leaderboard.boards.documents import BoardDocument, BoardRow, Entry
from leaderboard.plots.axes import Axis, linear, share_axis
from leaderboard.plots.charts import Chart
from leaderboard.plots.series import Plot, Point, Series
from leaderboard.plots.wording import counted, read_interval, share, with_interval

STEP_METRICS = {0: "step", **TOLERANCES}
RANDOM_GUESS = "Random guess"
TOO_SMALL = "On a hidden split this small, the curve would give labels away."


def tolerance_curve(board: BoardDocument, entry: Entry) -> Chart:
    title, scope = "Step accuracy by tolerance", board.breakdown_scope
    if scope is None:
        return Chart(title, f"{TOO_SMALL} There is no dev split to draw it from.")

    def curve(row: BoardRow) -> dict[int, Figure]:
        figures = row.results[scope].metrics if scope in row.results else {}
        return {k: figures[key] for k, key in STEP_METRICS.items() if key in figures}

    own = curve(entry)
    guess = next((curve(row) for row in board.baselines if row.name == RANDOM_GUESS), {})
    if len(own) < 2:
        return Chart(title, f"This entry has no step accuracy by tolerance on the {scope} items.")
    names: dict[float, str] = {k: f"±{k}" if k else "Exact" for k in own}
    guess = {k: figure for k, figure in guess.items() if k in own}

    def points(figures: dict[int, Figure], who: str) -> list[Point]:
        return [
            Point(k, f.value, f"{who}, {names[k]}: {with_interval(f)}", interval=read_interval(f))
            for k, f in figures.items()
        ]

    items = counted(entry.results[scope].items, f"{scope} item")
    caption = f"How often the named step is this near the labelled one, on the {items}"
    caption += ", with 95% intervals."
    if scope != "hidden":
        caption += f" {TOO_SMALL}"
    plot = Plot(
        Axis("Tolerance, in steps", linear(0, max(own), 0.06, 0.94), names),
        share_axis("Step accuracy", [1]),
        [
            Series("This entry", "first", points(own, "This entry"), "line"),
            Series(RANDOM_GUESS, "guess", points(guess, RANDOM_GUESS), "line"),
        ],
        height=240,
    )
    rows = [
        (names[k], with_interval(figure), share(guess[k].value) if k in guess else "–")
        for k, figure in own.items()
    ]
    return Chart(title, caption, plot, ("Tolerance", "This entry", RANDOM_GUESS), rows)


def reliability_diagram(reliability: Reliability | None) -> Chart:
    title = "Reliability of its confidence"
    if reliability is None or not reliability.bins:
        return Chart(title, "A method that gives a confidence with its answers has a diagram here.")
    points, rows = [], []
    for each in reliability.bins:
        right = with_interval(Figure(value=each.accuracy, low=each.low, high=each.high))
        tip = f"{counted(each.items, 'item')} at {share(each.confidence)} confidence: {right} right"
        points.append(Point(each.confidence, each.accuracy, tip, interval=(each.low, each.high)))
        rows.append((share(each.confidence), right, f"{each.items:,}"))
    plot = Plot(
        share_axis("Stated confidence", [1]),
        share_axis("Answers that were right", [1]),
        [
            Series("This entry", "first", points, "line"),
            Series("Perfect calibration", "guess", [Point(0, 0), Point(1, 1)], "line"),
        ],
        height=240,
    )
    caption = (
        f"{counted(reliability.items, 'answer')}, grouped by confidence, with 95% intervals. "
        "Below the diagonal, the method is surer than it should be. "
        f"Brier score {reliability.brier:.3g} "
        f"({reliability.brier_low:.3g} to {reliability.brier_high:.3g}); lower is better."
    )
    return Chart(title, caption, plot, ("Mean confidence", "Right", "Items"), rows)
