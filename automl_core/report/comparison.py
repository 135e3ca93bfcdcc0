"""Two runs side by side."""

from collections.abc import Sequence

from automl_core.analysis.compare import Comparison
from automl_core.core.records import Estimate
from automl_core.report import terminal as t
from automl_core.report import wording


def render_comparisons(comparisons: Sequence[Comparison]) -> str:
    header, *lines = comparison_table(comparisons)
    return t.table(header, lines, wrap=False)


def comparison_table(comparisons: Sequence[Comparison]) -> list[list[str]]:
    """A header, then a line for each metric.

    Every difference is the later run's score less the earlier one's.
    """
    earlier, later = sorted((own.model for own in comparisons[0].leaderboard), key=int)

    def line(own: Comparison) -> list[str]:
        values = {ranking.model: ranking.estimate.value for ranking in own.leaderboard}
        gap = own.leaderboard[1].difference
        if own.leaderboard[1].model == earlier:
            gap = Estimate(0 - gap.value, 0 - gap.high, 0 - gap.low)
        return [
            str(own.metric),
            *(t.score(own.metric, values[run]) for run in (earlier, later)),
            wording.difference(own.metric, gap),
            f"run {own.better}" if own.better else "tied",
        ]

    header = ["", f"run {earlier}", f"run {later}", f"run {later} - run {earlier}", "better"]
    return [header, *map(line, comparisons)]
