"""The Lending page: what remains after credit factors, each part of the review, and the pack."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from fairvis.analyses.lending.analysis import ANALYSIS
from fairvis.analyses.lending.gaps import NAME_THE_FACTORS
from fairvis.analyses.lending.part import FILES, GEOGRAPHY, PRICING, UNDERWRITING
from fairvis.analyses.lending.present import picture, statement
from fairvis.analyses.lending.review import Review, Reviewed
from fairvis.core.blocks import Block, IntervalChart
from fairvis.core.options import with_defaults
from fairvis.dashboard import analysis_page, blocks, factors, shell, text, use_case_pages, widgets
from fairvis.dashboard.lending import choices, files, peers
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.data.use_cases import LENDING
from fairvis.documents.kinds import FAIR_LENDING
from fairvis.study.legitimate import LEGITIMATE
from fairvis.study.result import findings_frame

_PURPOSE = "reviews underwriting, pricing and geography, and lists the files to read"
_QUESTION = "Which credit factors may rightly count?"
# By part: what she can change about it.
_CONTROLS: dict[str, Callable[[Workspace, Review], None]] = {
    UNDERWRITING: choices.ask_groups,
    PRICING: choices.ask_prices,
    GEOGRAPHY: choices.ask_places,
}


def show(workspace: Workspace) -> None:
    st.title("Lending", anchor=False)
    if workspace.draft.source is not None and shell.use_case_page(workspace) != LENDING.name:
        text.say("This page needs a lender's file: a row for each application or loan.", "lead")
        text.say(f"Say that the file is about lending. Then it {_PURPOSE}.")
        shell.link("data", "Say what the file is about")
        return
    population = shell.need_population(workspace, _PURPOSE, bare=True)
    answer = st.container(gap="xsmall")
    names = _ask_factors(workspace, population)
    with answer:
        if (review := _review(workspace, population, names)) is None:
            return
        said = ANALYSIS.present(review)
        blocks.show_answer(said)
    analysis_page.offer_slides(ANALYSIS, review)
    chart = picture(review)
    with st.container():
        blocks.show(workspace, filter(None, [chart]), "lending-picture")
    told: set[str] = set()
    for part in review.parts:
        _show_part(workspace, review, part, chart, told)
    use_case_pages.offer_report(
        workspace,
        FAIR_LENDING.name,
        title="The examiner's pack",
        about="It has a one-page summary and each part's method, and never the list of files.",
        label="Write and sign the pack",
    )


def _ask_factors(workspace: Workspace, population: Population) -> tuple[str, ...]:
    with st.container(horizontal=True, vertical_alignment="center"):
        if factors.chosen(workspace):
            st.markdown("Credit factors", width="content")
        names = factors.ask(workspace, population, placeholder=_QUESTION)
        if names:
            with st.popover("How they are read", icon=":material/tune:"):
                text.say("Findings allows for the same factors.", "muted")
                factors.ask_readings(workspace, population, names)
    return names


def _review(workspace: Workspace, population: Population, names: tuple[str, ...]) -> Review | None:
    """None if it cannot be worked out, and then the page says why."""
    if not choices.fit(workspace, population):
        return None
    files.drop_stale_directions(workspace, names)
    options = with_defaults(ANALYSIS.options, choices.chosen(workspace))
    options[LEGITIMATE.name] = names
    return analysis_page.run(workspace, ANALYSIS, options, in_place=True)


def _show_part(
    workspace: Workspace, review: Review, part: Reviewed, shown: Block | None, told: set[str]
) -> None:
    """Its answer, and the warnings not yet `told`. Only a confirmed gap's chart is unfolded."""
    said = part.said
    rest = [block for block in (said.blocks if said else ()) if block is not shown]
    with st.container(key=f"lending-part-{part.name}", gap="xsmall"):
        mark = statement(part).mark if part.is_judged else None
        text.heading(part.title if mark is None else f"{part.title}: {mark.words.lower()}")
        with st.container(gap="xsmall"):
            text.say(part.reason if said is None else " ".join(said.answer))
            # With no factors, the page's own answer asks for them.
            known = told if review.factors else {*told, NAME_THE_FACTORS}
            warnings = [each for each in (said.warnings if said else ()) if each not in known]
            text.warnings(warnings)
            told.update(warnings)
            if part.is_flagged and rest and isinstance(rest[0], IntervalChart):
                blocks.show(workspace, [rest.pop(0)], f"lending-chart-{part.name}")
        if part.name == FILES:
            files.show(workspace, part)
        elif part.name == GEOGRAPHY:
            peers.ask(workspace, review)
        _show_more(workspace, review, part, rest)


def _show_more(
    workspace: Workspace, review: Review, part: Reviewed, figures: Sequence[Block]
) -> None:
    """One fold for the part's choices, figures and method."""
    ask = _CONTROLS.get(part.name)
    if ask is None and part.found is None:
        return
    label = f"{part.title}: {'your choices, ' if ask else ''}the figures and the method"
    with (more := st.expander(label, key=f"lending-method-{part.name}", on_change="rerun")):
        if ask is not None:
            ask(workspace, review)
        if more.open and part.said is not None and part.found is not None:
            blocks.show(workspace, figures, f"lending-more-{part.name}")
            left_out = [f"Left out ({why}): {n:,}." for why, n in part.found.left_out.items()]
            text.bullets(dict.fromkeys([*part.said.notes, *part.method, *left_out]))
            if part.found.findings:
                widgets.download(partial(findings_frame, part.found.findings), part.name)
