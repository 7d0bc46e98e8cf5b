// Roles and names that Streamlit and Plotly leave out.

function addNames(nodes) {
  const each = (selector) => nodes.filter((node) => node.matches?.(selector));
  set(document.querySelector(MAIN), "role", "main");
  for (const chart of each(".js-plotly-plot")) {
    if (!chart.layout?.meta) continue;
    set(chart, "role", "img");
    set(chart, "aria-label", chart.layout.meta);
  }
  for (const icon of each('[data-testid="stIconMaterial"]')) set(icon, "aria-hidden", "true");
  for (const box of each(".scroll, .st-key-summary, [data-testid='stVerticalBlock'], pre")) {
    const isLarger = box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1;
    if (isLarger && /auto|scroll/.test(getComputedStyle(box).overflow) && !stopsIn(box).length) {
      set(box, "tabindex", "0");
      set(box, "role", "group");
      set(box, "aria-label", "Scrolls with the arrow keys");
    }
  }
}
