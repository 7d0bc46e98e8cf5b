"""Showing figures: Plotly's charts with their words, and HTML figures with their buttons."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup

from fairvis.dashboard import text
from fairvis.render.markup import tag
from fairvis.render.notebook import STYLE
from fairvis.render.plotly import colour

T = TypeVar("T")

# Streamlit's own colours lag when the page turns from light to dark. Ours follow at once.
_COLOURS = dict.fromkeys(("paper_bgcolor", "plot_bgcolor", "legend_bgcolor"), "rgba(0,0,0,0)")
_COLOURS |= {
    "legend_font_color": colour("ink"),
    "xaxis_title_font_color": colour("muted"),
    "yaxis_title_font_color": colour("muted"),
}

_SCRIPT = """
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".figures");
  if (root.drawn !== data) root.innerHTML = root.drawn = data;
  root.onclick = (event) => {
    const button = event.target.closest("[data-action]");
    if (button) setTriggerValue("action", button.dataset.action);
    else if (event.target.closest(".name, .rate, .drawn")) {
      const opener = event.target.closest("tbody tr")?.querySelector(".opens");
      opener?.focus();
      opener?.click();
    }
    const opener = event.target.closest(".opens");
    // Its card opens after this handler, and before the next frame is painted.
    if (opener) requestAnimationFrame(() => place(opener.nextElementSibling, opener));
  };
}

function place(card, opener) {
  if (!card.matches(":popover-open")) return;
  const { left, top, bottom } = opener.getBoundingClientRect();
  const [width, height] = [card.offsetWidth, card.offsetHeight];
  const fitsBelow = bottom + height + 12 < innerHeight;
  const y = fitsBelow ? bottom + 4 : Math.max(top - height - 4, 8);
  const isBeside = !fitsBelow && y + height > top;
  const x = Math.max(isBeside ? left - width - 4 : Math.min(left, innerWidth - width - 16), 8);
  card.style.cssText = `margin: 0; inset: ${y}px auto auto ${x}px`;
  // It stays put on the screen, so it would part from its row when the page moves.
  const [cell, whileOpen] = [opener.parentElement, new AbortController()];
  const { signal } = whileOpen;
  const hasMoved = () => Math.abs(opener.getBoundingClientRect().top - top) > 4;
  addEventListener("scroll", () => hasMoved() && card.hidePopover(), { capture: true, signal });
  cell.addEventListener("focusout", ({ relatedTarget: next }) => {
    if (next && !cell.contains(next) && !next.contains(cell)) card.hidePopover();
  }, { signal });
  card.ontoggle = ({ newState }) => newState === "closed" && whileOpen.abort();
}
"""


@dataclass(frozen=True)
class Chart:
    """A Plotly figure. `name` says what it is to someone who cannot see it.

    Whatever `on_click` does needs another control too, for the keyboard.
    """

    figure: Any
    key: str
    name: str
    on_click: Callable[[], None] | None = None


def plot(*charts: Chart, told: str | Callable[[], object]) -> None:
    """Charts side by side. Below, what they show is `told` by a sentence, or by drawing a table.

    This is the only way to a Plotly chart, so that none is drawn without its words.
    """
    if not told or not all(chart.name for chart in charts):
        raise ValueError("A chart needs a name, and a sentence or a table.")
    with st.container(key=f"told-{charts[0].key}"):
        places = st.columns(len(charts)) if charts[1:] else [st.container()]
        for place, chart in zip(places, charts, strict=True):
            with place:
                if charts[1:]:
                    st.markdown(f"**{text.plain(chart.name)}**")
                st.plotly_chart(
                    # The page's script makes this the chart's accessible name.
                    chart.figure.update_layout(meta=chart.name, **_COLOURS),
                    key=chart.key,
                    on_select=chart.on_click or "ignore",
                    selection_mode="points",
                    config={"displayModeBar": False},
                )
        if isinstance(told, str):
            text.say(told)
        else:
            told()


@dataclass
class Figure:
    """Collects what each button does while a figure is built, then shows it."""

    key: str
    _actions: list[Callable[[], object]] = field(default_factory=list)

    def action(self, act: Callable[[T], object]) -> Callable[[T], str]:
        """A function that names the action of calling `act` on a subject."""

        def name(subject: T) -> str:
            self._actions.append(partial(act, subject))
            return str(len(self._actions) - 1)

        return name

    def show(self, *markup: Markup) -> None:
        content = str(tag("div", *markup, class_="scroll"))
        clicked = _component()(data=content, key=self.key, on_action_change=lambda: None).action
        # A click on a figure that has since been redrawn would point at another finding.
        drawn_key = f"{self.key}-drawn"
        is_current = st.session_state.get(drawn_key) == hash(content)
        st.session_state[drawn_key] = hash(content)
        actions = {str(number): act for number, act in enumerate(self._actions)}
        if is_current and clicked in actions:
            actions[clicked]()


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    style = (files("fairvis.dashboard") / "figures.css").read_text(encoding="utf-8")
    return st.components.v2.component(
        "fairvis_figure", html='<div class="figures"></div>', css=style + STYLE, js=_SCRIPT
    )
