"""What only a search has to show: its verdict, its course, and the widest gap in score."""

import streamlit as st

from fairvis.charts.markup import badge
from fairvis.charts.probes import pairs_chart
from fairvis.charts.search_course import course_chart, course_sentence
from fairvis.probes.search.running import SearchOutcome
from fairvis.probes.search.words import limit_sentence
from fairvis.views import text
from fairvis.views.figures import Chart, Figure, plot


def show(outcome: SearchOutcome) -> None:
    (finding,) = outcome.findings
    text.heading("What the search found")
    Figure("search-verdict").show(badge(finding))
    text.say(limit_sentence(finding.details), "muted")
    if finding.k:
        chart = Chart(
            course_chart(finding.details), "search-course", "Cases found as rows are tried"
        )
        plot(chart, told=course_sentence(finding.details))
    if outcome.widest is not None:
        with st.expander("The pair with the largest difference in score", expanded=not finding.k):
            Figure("search-widest").show(pairs_chart(outcome.widest, [0]))
