// View B as a list: the same subgroups, worst first, for the keyboard and for reading.

function listView(app) {
  const node = el("div.scroll.list", { hidden: true });
  const startRoving = roveWithArrows(node);

  function cell(reading, metric) {
    if (reading.value === null) return el("span.hint", { title: reading.why }, "no value");
    return el(
      "span",
      {},
      el("b", {}, figure(reading.value, metric)),
      el("small", {}, countsOf(reading, metric)),
      badge(reading),
    );
  }

  function draw(groups) {
    const { metrics } = app.scene;
    const row = (group) =>
      el(
        "div.row",
        standsFor(app, group.key),
        el("button.name", { "aria-label": spoken(group, metrics[0]) }, group.name),
        el("span", {}, WHOLE.format(group.people)),
        metrics.map((metric) => cell(group.readings[metric.name], metric)),
      );
    const titles = ["People", ...metrics.map((metric) => metric.title)];
    const first = el("span", {}, "Worst first");
    node.style.setProperty("--metrics", metrics.length);
    refill(node, el("div.row.titles", {}, first, titles.map((t) => el("span", {}, t))), groups.map(row));
    startRoving();
  }

  return { node, draw, light: () => markRoles(app, node) };
}
