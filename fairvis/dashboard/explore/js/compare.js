// View C: the pinned group beside the hovered one, or else beside those whom it is judged against.

function compareView(app) {
  const body = el("div.scroll");
  const actions = el("footer.pair");
  const repin = () => app.choose({ pinned: null, followsWorst: !app.choices.pinned });
  const unpin = el("button.quiet", { onclick: repin });
  const build = el("button.build", { onclick: () => app.build() }, "Build a subgroup");
  const header = el("header", {}, el("h2", {}, "Compare"), unpin, build);

  function light() {
    const roles = app.roles();
    const [[, pinned], [, hovered]] = roles;
    const other = pinned && !hovered && comparedWith(app, pinned);
    const shown = other ? [roles[0], ["everyone", other]] : roles;
    const sides = (draw, each = shown) =>
      each.map(([role, group]) => el(`div.side.${role}`, {}, group && draw(group)));
    const section = (title, draw) => [el("h3", {}, title), el("div.pair", {}, sides(draw))];
    const cell = (metric) => (group) => {
      const reading = group.readings[metric.name];
      // Whom it is set against goes without saying when they are in the next column.
      const isBeside = other && (reading.against ?? null) === (other.key ? other.name : null);
      return readingCell(group === other ? { ...reading, other: null } : reading, metric, isBeside);
    };
    const isEmpty = !pinned && !hovered;
    const apart = other
      ? el("div.side.pinned", {}, traitList(pinned))
      : el("div.pair", {}, sides(traitList));
    fill(unpin, app.choices.pinned ? "Unpin" : "Pin the worst");
    unpin.hidden = !app.choices.pinned && app.choices.followsWorst && !unpin.matches(":focus");
    refill(actions, sides((group) => explainButton(app, group), roles));
    fill(
      body,
      el("div.pair.who", {}, shown.map(([role, group]) => identity(role, group))),
      isEmpty && overallReadings(app.scene),
      !isEmpty && [
        app.scene.metrics.map((metric) => section(metric.title, cell(metric))),
        app.truth && section(`Share who ${app.truth}`, labelBalance),
        el("h3", {}, "What sets them apart ", el("span.hint", {}, "from everyone else")),
        apart,
      ],
    );
  }

  const node = el("section.panel.compare", { "aria-label": "Compare" }, header, body, actions);
  return { node, update() {}, light };
}

/** The group's reference, or everyone else, of whom only the values are known. */
function comparedWith(app, group) {
  const reference = app.groups.get(group.reference);
  if (reference) return reference;
  const rests = Object.entries(group.readings).map(([name, { rest }]) => [name, { value: rest ?? null }]);
  return { name: "Everyone else", readings: Object.fromEntries(rests) };
}

function identity(role, group) {
  const advice = { pinned: "Click a mark or a card.", hovered: "Point at one." };
  const title = { pinned: "Pinned", hovered: "Hovered", everyone: "Compared with" }[role];
  const cluster = group?.cluster != null && ` · cluster ${group.cluster}`;
  return el(
    `div.side.${role}`,
    {},
    el("span.role", {}, title),
    group ? el(group.name.length > 60 ? "b.name.long" : "b.name", {}, group.name) : el("span.hint", {}, advice[role]),
    group?.key && el("span.hint", {}, people(group.people), cluster),
  );
}

function overallReadings({ metrics, overall, people: count }) {
  return [
    el("p.everyone-title", {}, el("b", {}, "Everyone"), ` · ${people(count)}`),
    metrics.map((metric) => [
      el("h3", {}, metric.title),
      el("div.side", {}, readingCell(overall[metric.name], metric)),
    ]),
  ];
}

function readingCell(reading, metric, isBeside) {
  const { value, low, high, why } = reading;
  if (value === null) return el("span.hint.why", {}, why ? `No value: ${why}.` : "No value.");
  const isCounted = reading.n !== undefined;
  const range = isCounted && `${figure(low, metric)} to ${figure(high, metric)}`;
  const against = !isBeside && versus(reading, metric);
  return [
    el(
      "div.reading",
      { "data-metric": metric.name },
      el("b", {}, figure(value, metric)),
      range && el("span.hint", { title: "95% interval" }, range),
    ),
    intervalTrack(reading, metric),
    isCounted && el("p.hint", {}, countsOf(reading, metric), against && `, against ${against}`),
    badge(reading),
  ];
}

function labelBalance({ readings: { base_rate: balance } }) {
  if (balance.value === null) return el("span.hint", {}, "Not known");
  const counts = balance.n !== undefined && ` (${countsOf(balance, { isShare: true })})`;
  return [
    el("div.balance", {}, el("i.swatch", { style: `width:${balance.value * 100}%` })),
    el("span.hint", {}, el("b", {}, percent(balance.value)), counts),
  ];
}

function traitList({ traits }) {
  if (!traits.length) return el("span.hint", {}, "Nothing else clearly sets them apart.");
  return traits.map(([label, share, rest]) =>
    el("p.trait", {}, `${tidy(label)}: `, el("b", {}, percent(share)), el("span.hint", {}, ` against ${percent(rest)}`)),
  );
}
