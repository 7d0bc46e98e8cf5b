"""A result as a notebook shows it."""

from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files

from markupsafe import Markup

from fairvis.core.blocks import (
    Block,
    Bullets,
    IntervalChart,
    Paragraph,
    Presentation,
    Statement,
    Tiles,
)
from fairvis.core.findings import Verdict
from fairvis.render.content import anchored, printable, reworded
from fairvis.render.html import html_of
from fairvis.render.markup import tag
from fairvis.render.palette import COLOURS

STYLE = "".join(
    f":is(.blocks,.figures) .{name}{{--tone:var(--fv-{name})}}" for name in COLOURS
) + "".join(
    (files("fairvis.render") / name).read_text(encoding="utf-8")
    for name in ("blocks.css", "overview.css")
)


def to_html(presentation: Presentation) -> str:
    """The answer, its leading chart and the tables that matter. The rest opens with a click."""
    said = reworded(presentation, lambda text: anchored(printable(text)))
    lead, *rest = said.answer
    shown: list[Block] = [
        *(Paragraph(f"Take care: {warning}", "warning") for warning in said.warnings),
        Paragraph(lead, "lead"),
        *(Paragraph(line) for line in rest if line),
        *_pictured_first(said),
    ]
    parts = [html_of(block, lambda *_: None) for block in shown]
    if said.notes:
        # The first says who was left out, which must be seen without a click.
        title = tag("summary", f"Notes ({len(said.notes)}): {said.notes[0]}")
        parts.append(tag("details", title, html_of(Bullets(said.notes[1:]))))
    return _styled(parts)


def _pictured_first(said: Presentation) -> list[Block]:
    """An overview leads, in place of the counts and with the other charts folded away."""
    if any(isinstance(each, IntervalChart) and each.key for each in said.totals):
        return [
            replace(each, is_aside=True) if isinstance(each, IntervalChart) else each
            for each in said.totals
            if not isinstance(each, Tiles)
        ]
    leading = next(iter(charts_of(said)), None)
    return [replace(leading, is_aside=False) if each is leading else each for each in said.totals]


def blocks_html(blocks: Iterable[Block]) -> str:
    """Blocks alone, with nothing folded."""
    return _styled(map(html_of, blocks))


def charts_of(presentation: Presentation) -> list[IntervalChart]:
    """Its charts, led by that of the first statement, or else by the first with a failure."""
    blocks = presentation.totals
    charts = [block for block in blocks if isinstance(block, IntervalChart) and block.rows]
    # Plotly draws the charts that an overview sums up, and not its map.
    charts = [chart for chart in charts if not chart.key]
    links = next((block.links for block in blocks if isinstance(block, Statement)), ())

    def rank(chart: IntervalChart) -> tuple[bool, ...]:
        is_stated = bool(links) and any(row.links == links for row in chart.rows)
        has_failure = any(row.verdict is Verdict.FAIL for row in chart.rows)
        return not is_stated, chart.is_aside, not has_failure

    leading = min(charts, key=rank, default=None)
    return sorted(charts, key=lambda chart: chart is not leading)


def _styled(parts: Iterable[Markup]) -> str:
    # Each colour is mixed from the notebook's own ink, so that it holds in a dark theme too.
    colours = "".join(f"--fv-{name}:{_from_ink(name)};" for name in COLOURS)
    style = tag("style", Markup(f".fairvis{{{colours}}}{STYLE}"))
    # An untrusted notebook loses its styles, and a number would then run into its interval.
    parts = (part.replace(Markup("<small>"), Markup(" <small>")) for part in parts)
    # The last two classes keep Jupyter from typesetting dollar signs in the data as mathematics.
    return str(tag("div", style, *parts, class_="fairvis blocks tex2jax_ignore mathjax_ignore"))


def _from_ink(name: str) -> str:
    shares = {"ink": 100, "muted": 72, "edge": 50, "line": 18, "panel": 5, "paper": 0}
    if name in shares:
        return f"color-mix(in srgb,currentcolor {shares[name]}%,transparent)"
    light, dark = COLOURS[name]
    return f"color-mix(in srgb,color-mix(in srgb,{light} 60%,{dark}) 72%,currentcolor)"
