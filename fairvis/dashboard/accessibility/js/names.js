// Roles and names that Streamlit and Plotly leave out, or get wrong.

const ROLES = {
  [MAIN]: "main",
  '[data-testid="stSidebarNav"]': "navigation",
  // Its items are not children of its list, which is not allowed.
  '[data-testid="stSidebarNav"] :is(ul, li)': "none",
};

function addNames(nodes) {
  const each = (selector) => nodes.filter((node) => node.matches?.(selector));
  for (const [selector, role] of Object.entries(ROLES)) {
    for (const node of document.querySelectorAll(selector)) set(node, "role", role);
  }
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    if (!chart.layout?.meta) continue;
    set(chart, "role", "img");
    set(chart, "aria-label", chart.layout.meta);
  }
  for (const icon of document.querySelectorAll('[data-testid="stIconMaterial"]')) {
    // An icon's name is no word to read out, unless a button has no other.
    const button = icon.closest("button, a");
    const isAlone = button && !button.ariaLabel && button.textContent === icon.textContent;
    if (!isAlone) set(icon, "aria-hidden", "true");
  }
  for (const box of each(".scroll, .st-key-summary, pre")) {
    const isLarger = box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1;
    if (isLarger && /auto|scroll/.test(getComputedStyle(box).overflow) && !stopsIn(box).length) {
      set(box, "tabindex", "0");
      set(box, "role", "group");
      set(box, "aria-label", "Scrolls with the arrow keys");
    }
  }
}
