// View D: suggested subgroups in rank order, or those similar to the pinned one.

const FIRST_CARDS = 8;

function cardsView(app) {
  const tabs = toggle(app, "showsSimilar", ["Suggested", "Similar"]);
  const about = el("span.hint.about");
  const deck = el("div.deck");
  const startRoving = roveWithArrows(deck);
  const [min, max] = app.clusterRange;
  const clusters = el("input", {
    type: "number",
    min,
    max,
    onchange: () => {
      const typed = Math.round(clusters.valueAsNumber);
      const count = Number.isNaN(typed) ? null : Math.min(Math.max(typed, min), max);
      drawnClusters = null;
      app.choose({ clusters: count });
    },
  });
  let [drawn, drawnClusters] = [null, null];

  function update() {
    const { showsSimilar, pinned } = app.choices;
    tabs.update();
    if (drawnClusters !== app.choices.clusters) {
      clusters.value = drawnClusters = app.choices.clusters;
    }
    const wanted = [app.version, showsSimilar && [!pinned, app.pinData?.key]].join();
    if (wanted === drawn) return;
    drawn = wanted;
    const hadFocus = deck.matches(":focus-within");
    const [words, cards] = showsSimilar ? similarCards(app) : suggestedCards(app);
    fill(about, words);
    const [first, later] = [cards.slice(0, FIRST_CARDS), cards.slice(FIRST_CARDS)];
    const showLater = () => {
      more.replaceWith(...later);
      later[0].querySelector(".name").focus();
      startRoving();
      markRoles(app, deck);
    };
    const more = el("button.build.more", { onclick: showLater }, `Show ${later.length} more`);
    fill(deck, first, later.length > 0 && more).scrollLeft = 0;
    startRoving();
    offerTurns();
    if (hadFocus) deck.querySelector(".name")?.focus();
  }

  const turn = (way, label, arrow) => {
    const onclick = () => deck.scrollBy({ left: way * deck.clientWidth * 0.8, behavior: "smooth" });
    return el("button.build", { onclick, "aria-label": label, title: label }, arrow);
  };
  const turns = el("div.turns", {}, turn(-1, "Earlier cards", "←"), turn(1, "Later cards", "→"));
  const offerTurns = () => (turns.hidden = deck.scrollWidth <= deck.clientWidth);
  new ResizeObserver(() => requestAnimationFrame(offerTurns)).observe(deck);
  const header = el("header", {}, tabs.node, about, el("label.clusters", {}, "Clusters", clusters), turns);
  const node = el("section.panel.cards", { "aria-label": "Suggested and similar" }, header, deck);
  return { node, update, light: () => markRoles(app, deck) };
}

function suggestedCards(app) {
  const { suggested, ranked } = app.scene;
  const cards = suggested.map((key, rank) => card(app, app.groups.get(key), `${rank + 1}`));
  const part = suggested.length < ranked ? ` The tables list all ${WHOLE.format(ranked)}.` : "";
  return [`Where to look first: large, sure gaps in groups that are easy to name.${part}`, cards];
}

function similarCards(app) {
  if (!app.choices.pinned || !app.pinData) {
    return ["", [el("p.empty", {}, "Pin a subgroup to see the groups most like it.")]];
  }
  const { key: pinned, similar } = app.pinData;
  const metric = app.scene.metrics[0];
  const own = app.groups.get(pinned).readings[metric.name].value;
  const cards = similar.map(({ key, distance, differsIn, change }) => {
    const line = change || `Differs most in ${differsIn} (distance ${fixed(distance, 2)})`;
    return card(app, app.groups.get(key), null, line);
  });
  const at = own === null ? "" : `, at ${figure(own, metric)},`;
  const words = similar.some(({ change }) => change)
    ? `The pinned group${at} with one condition changed at a time, then the nearest clusters.`
    : `The clusters that the pinned group${at} is most like.`;
  return [words, cards];
}

/** A card has a `line` on how it differs from the pinned group, or else a picture of its gap. */
function card(app, group, rank, line) {
  const metric = app.scene.metrics[0];
  const reading = group.readings[metric.name];
  const against = versus(reading, metric);
  const isValued = reading.value !== null;
  const rate = isValued
    ? [el("b", {}, figure(reading.value, metric)), ` (${countsOf(reading, metric)})`, against && ` vs ${against}`]
    : "No value";
  const letters = Math.max(group.name.length * 1.15 + 4, [rate].flat().slice(1).join("").length + 6, line?.length ?? 0);
  return el(
    "article.card",
    { ...standsFor(app, group.key), style: `--letters:${letters}` },
    el(
      "button.name",
      { "aria-label": spoken(group, metric) },
      rank && el("span.rank", {}, rank),
      group.name,
      group.cluster !== null && el("span.hint", {}, ` cluster ${group.cluster}`),
    ),
    line && el("p.hint.differs", {}, line),
    el("p.rate", {}, rate),
    !line && isValued && intervalTrack(reading, metric),
    el("div.foot", {}, badge(reading), explainButton(app, group)),
  );
}
