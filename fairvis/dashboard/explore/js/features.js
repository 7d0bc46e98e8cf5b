// View A: each feature's distribution, with the pinned and hovered groups laid over it.

// A feature with more values, or twice as many if it is ticked, shows the largest until opened.
const [MOST_BARS, LARGEST_BARS] = [6, 4];
// Where a value has more letters, names stand above their bars and not beside them.
const LONGEST_BESIDE = 20;

function featuresView(app) {
  const rows = app.scene.features.map((feature, place) => featureRow(app, feature, place));
  const key = (role) => el(`span.${role}`, {}, el("i.swatch"), role);
  const node = el(
    "section.panel.features",
    { "aria-label": "Features" },
    el("header", {}, el("h2", {}, "Features"), el("span.hint", {}, "tick to cross")),
    el("div.scroll", {}, rows.map((row) => row.node)),
    el("footer.legend", {}, ["everyone", "pinned", "hovered"].map(key)),
  );
  return {
    node,
    update: () => rows.forEach((row) => row.update()),
    light: () => rows.forEach((row) => row.light()),
  };
}

function featureRow(app, { feature, title, values, forms_subgroup, counts, entropy }, place) {
  const choosable = values.filter((_, code) => forms_subgroup[code]);
  const ticked = () => app.choices.ticks.find(([name]) => name === feature)?.[1];

  /** An empty list ticks every value, and null none. */
  function tick(chosen) {
    const others = app.choices.ticks.filter(([name]) => name !== feature);
    app.choose({ ticks: chosen ? [...others, [feature, chosen]] : others });
  }

  function tickValues() {
    const chosen = values.filter((_, code) => boxes[code].checked);
    tick(chosen.length === 0 ? null : chosen.length === choosable.length ? [] : chosen);
  }

  const box = el("input", { type: "checkbox", onchange: () => tick(box.checked ? [] : null) });
  const boxes = values.map((_, code) =>
    el("input", { type: "checkbox", hidden: true, disabled: !forms_subgroup[code], onchange: tickValues }),
  );
  const shares = values.map(() => el("div.shares"));
  const entropies = el("p.entropy", { hidden: true });
  // While the feature is shut, a click on a value opens it and ticks nothing.
  const opens = (event) => isOpen || (event.preventDefault(), open());
  const bars = values.map((value, code) =>
    el("div.value", { onclick: opens }, el("label", {}, boxes[code], el("span", {}, tidy(value))), shares[code]),
  );
  const others = el("p.hint.others", { onclick: open });
  const opener = el(
    "button.opener",
    { "aria-expanded": "false", "aria-label": `Values of ${title}`, onclick: open },
    "values",
  );
  const bySize = values.map((_, code) => code).sort((a, b) => counts[b] - counts[a]);
  let isOpen = false;

  function open() {
    isOpen = !isOpen;
    opener.setAttribute("aria-expanded", isOpen);
    node.classList.toggle("open", isOpen);
    [entropies, ...boxes].forEach((each) => (each.hidden = !isOpen));
    light();
  }

  /** The values that have a bar. The pinned group's commonest is always among them. */
  function codesShown() {
    if (isOpen || values.length <= (ticked() ? 2 * MOST_BARS : MOST_BARS)) return new Set(bySize);
    const own = app.groups.get(app.choices.pinned)?.counts[place];
    return new Set([...bySize.slice(0, LARGEST_BARS), own ? own.indexOf(Math.max(...own)) : bySize[0]]);
  }

  function update() {
    const chosen = ticked();
    box.checked = chosen?.length === 0;
    box.indeterminate = chosen?.length > 0;
    values.forEach((value, code) => {
      boxes[code].checked = forms_subgroup[code] && (box.checked || !!chosen?.includes(value));
    });
  }

  function light() {
    const series = [{ role: "everyone", counts, total: app.scene.people, entropy }];
    for (const [role, group] of app.roles()) {
      if (!group) continue;
      const own = { counts: group.counts[place], entropy: group.entropies[place] };
      series.push({ role, total: group.people, ...own });
    }
    const shown = codesShown();
    bars.forEach((bar, code) => {
      bar.hidden = !shown.has(code);
      if (!bar.hidden) fill(shares[code], series.map((each) => shareBar(each, code, isOpen)));
    });
    others.hidden = shown.size === values.length;
    fill(others, `and ${values.length - shown.size} more`);
    const mixed = (each) => el(`span.${each.role}`, {}, `${each.role} ${fixed(each.entropy, 2)}`);
    if (isOpen) fill(entropies, "Entropy:", series.map(mixed));
  }

  const label = el("label", {}, box, el("span", {}, title));
  const isLong = values.some((value) => tidy(value).length > LONGEST_BESIDE);
  const chart = el(isLong ? "div.bars.long" : "div.bars", {}, bars);
  const node = el("div.feature", {}, el("div.head", {}, label, opener), chart, others, entropies);
  return { node, update, light };
}

/** A share of the series' own people. Everyone's bar is broad, and the others lie over it. */
function shareBar({ role, counts, total }, code, withFigure) {
  const share = counts[code] / total;
  return el(
    `div.share.${role}`,
    { title: `${role}: ${WHOLE.format(counts[code])} of ${people(total)}` },
    el("span", {}, share > 0 && el("i.swatch", { style: `width:${share * 100}%` })),
    withFigure && percent(share),
  );
}
