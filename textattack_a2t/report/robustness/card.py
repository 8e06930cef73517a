"""A report's first screen, for a model's card."""

from textattack_a2t.report import markdown
from textattack_a2t.report.robustness.overview import overview_chart, overview_table
from textattack_a2t.report.summary import Summary


def card_lines(summary: Summary) -> list[str]:
    """Return the verdict, the small table and each threat's figures as lines of Markdown.

    They name the models, but no file or folder. The warnings are left out, since they may.
    """
    parts = [
        markdown.bullets(summary.verdict),
        markdown.table(overview_table(summary)),
        markdown.chart(overview_chart(summary)),
    ]
    return "\n\n".join(parts).splitlines()
