"""An interval chart's axis, rows and key as SVG, which stretches to the cell that holds it."""

from markupsafe import Markup

from fairvis.render.markup import tag
from fairvis.render.plots import Drawing, Plot

_MIDDLE = "50%"


def svg_axis(drawing: Drawing) -> Markup:
    ticks = (tick for tick in drawing.ticks if tick[0] != drawing.limit)
    numbers = (tag("text", text, x=f"{place}%", y=26) for place, text in ticks)
    limit = None
    if drawing.limit is not None:
        limit = tag("text", drawing.limit_label, x=f"{drawing.limit}%", y=12, class_="limit")
    return tag("svg", *numbers, limit, class_="axis", role="img", aria_label=_scale(drawing))


def svg_plot(drawing: Drawing, row: Plot) -> Markup:
    shapes = [_shade(*drawing.shaded)] if drawing.shaded else []
    if row.band:
        start, width = f"{row.band[0]}%", f"{row.band[1] - row.band[0]:.2f}%"
        shapes.append(tag("rect", x=start, width=width, y="22%", height="56%", class_="band"))
    shapes.append(_guide(drawing.equal, "equal"))
    if drawing.limit is not None:
        shapes.append(_guide(drawing.limit, "limit"))
    if row.bar:
        shapes.append(_bar(*row.bar))
    if row.line:
        shapes.append(_line(*row.line))
        for place, way, runs_off in zip(row.line, (-1, 1), row.runs_off, strict=True):
            if runs_off:
                shapes.append(_arrow(place, way))
    if row.dot is not None:
        shapes.append(_dot(row.dot))
    if row.is_reference:
        shapes.append(_diamond(drawing.equal))
    return tag("svg", *shapes, class_=f"plot {row.tone}", role="img", aria_label=row.description)


def svg_key(drawing: Drawing) -> Markup:
    samples = {
        "bar": [_bar(0, 100)],
        "dot": [_dot(50)],
        "line": [_line(0, 100)],
        "arrow": [_line(0, 90), _arrow(90, 1)],
        "reference": [_diamond(50)],
        "band": [tag("rect", width="100%", height="100%", class_="band")],
        "shade": [_shade(0, 100)],
    }
    items = (
        tag("span", tag("svg", *samples[kind], class_="plot muted", aria_hidden="true"), words)
        for kind, words in drawing.key
    )
    return tag("p", *items, class_="key")


def svg_interval() -> Markup:
    """A line with its dot, for a key."""
    return tag("svg", _line(0, 100), _dot(50), class_="plot muted", aria_hidden="true")


def _scale(drawing: Drawing) -> str:
    return ", ".join(filter(None, ("Scale", drawing.limit_label)))


def _guide(place: float, kind: str) -> Markup:
    return tag("line", x1=f"{place}%", x2=f"{place}%", y1=0, y2="100%", class_=kind)


def _shade(start: float, end: float) -> Markup:
    return tag("rect", x=f"{start}%", width=f"{end - start:.2f}%", height="100%", class_="beyond")


def _bar(start: float, end: float) -> Markup:
    return tag(
        "rect", x=f"{start}%", width=f"{end - start:.2f}%", y=_MIDDLE, height=12, class_="bar"
    )


def _line(start: float, end: float) -> Markup:
    return tag("line", x1=f"{start}%", x2=f"{end}%", y1=_MIDDLE, y2=_MIDDLE, class_="interval")


def _arrow(place: float, way: int) -> Markup:
    head = tag("path", d=f"M{4 * way} 0L{-4 * way} -4.5V4.5Z")
    return tag("svg", head, x=f"{place}%", y=_MIDDLE)


def _dot(place: float) -> Markup:
    return tag("circle", cx=f"{place}%", cy=_MIDDLE, r=4.5)


def _diamond(place: float) -> Markup:
    return tag("svg", tag("path", d="M0 -5L5 0L0 5L-5 0Z"), x=f"{place}%", y=_MIDDLE)
