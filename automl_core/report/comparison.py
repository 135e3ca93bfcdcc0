"""Two runs side by side."""

from collections.abc import Sequence

from automl_core.account.comparison import run_name
from automl_core.account.numbers import score, with_span
from automl_core.analysis.compare import Comparison
from automl_core.report import terminal as t


def render_comparisons(comparisons: Sequence[Comparison]) -> str:
    """The one sentence, in the measure that was chosen beforehand, then every measure."""
    header, *lines = comparison_table(comparisons)
    table = t.table(header, lines, wrap=False)
    decides = "The test" if comparisons[0].test else "The first measure"
    note = f"{decides} decides. Among many measures, one may differ by chance."
    return t.parts(t.paragraph(comparisons[0].sentence), table, t.paragraph(note))


def comparison_table(comparisons: Sequence[Comparison]) -> list[list[str]]:
    """A header, then a line for each metric. A difference is the later run's less the earlier's."""
    earlier, later = comparisons[0].runs
    lines = (
        [
            str(each.metric),
            *(score(each.metric, value) for value in each.values),
            with_span(each.metric, each.difference, "+"),
            each.conclusion,
        ]
        for each in comparisons
    )
    return [["", run_name(earlier), run_name(later), "difference", f"run {later.id} is"], *lines]
