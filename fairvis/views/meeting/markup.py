"""A slide as HTML. All text is escaped by `tag`."""

from fairvis.charts.markup import Html, tag
from fairvis.reports.documents.blocks import Bullets
from fairvis.reports.meeting.showing import Shown
from fairvis.reports.meeting.slides import Slide
from fairvis.reports.render.content import anchored, mark_of, printable, reworded
from fairvis.reports.render.webpage import html_of


def slide_html(shown: Shown) -> Html:
    slide = reworded(shown.slide, lambda text: anchored(printable(text)))
    badge = _badge(slide)
    sure = slide.sure.removeprefix(f"{mark_of(slide.verdict).words}. " if badge else "")
    cautions = filter(None, (shown.outdated, *slide.cautions))
    blocks = [each for each in (slide.tiles, slide.facts, slide.chart, slide.table) if each]
    return tag(
        "article",
        tag("header", tag("h2", slide.topic), badge),
        tag("p", slide.sentence, class_="sentence"),
        tag("p", sure, class_="sure") if sure else None,
        *(tag("p", tag("b", "Take care: "), each, class_="caution") for each in cautions),
        tag("div", tag("div", *map(html_of, blocks)), _points(slide), class_="evidence"),
        tag("p", slide.footnote, class_="footnote") if slide.footnote else None,
    )


def _badge(slide: Slide) -> Html | None:
    if slide.verdict is None and not slide.confirmed:
        return None
    mark = mark_of(slide.verdict)
    symbol = tag("i", mark.symbol, aria_hidden="true")
    return tag("p", symbol, mark.words, class_=f"badge {mark.tone}")


def _points(slide: Slide) -> Html | None:
    if not slide.points:
        return None
    return tag("section", tag("h3", slide.points_title), html_of(Bullets(slide.points)))
