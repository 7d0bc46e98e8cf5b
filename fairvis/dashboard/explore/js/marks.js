// How a subgroup's mark looks: by its verdict, or by its value of one feature. Shape repeats colour.

// Outlines around the origin, each of about the area of a circle of radius 1.
const SHAPES = {
  square: [[-0.85, -0.85], [0.85, -0.85], [0.85, 0.85], [-0.85, 0.85]],
  diamond: [[0, -1.25], [1.25, 0], [0, 1.25], [-1.25, 0]],
  up: [[0, -1.35], [1.2, 0.8], [-1.2, 0.8]],
  down: [[0, 1.35], [1.2, -0.8], [-1.2, -0.8]],
  cross: [
    [0, -0.55], [0.6, -1.15], [1.15, -0.6], [0.55, 0], [1.15, 0.6], [0.6, 1.15],
    [0, 0.55], [-0.6, 1.15], [-1.15, 0.6], [-0.55, 0], [-1.15, -0.6], [-0.6, -1.15],
  ],
};
// By the palette's name for a finding's colour, in the order of the key.
const VERDICT_SHAPES = {
  fail: "cross",
  inconclusive: "square",
  group: "up",
  pass: "circle",
  ink: "diamond",
  muted: "circle",
  insufficient_data: "circle",
};
// The tick and the question mark of Findings, as strokes inside a mark of radius 1.
const VERDICT_SIGNS = {
  pass: "M-0.5 0.05L-0.15 0.42L0.5 -0.4",
  inconclusive: "M-0.3 -0.3C-0.3 -0.7 0.32 -0.7 0.32 -0.3C0.32 -0.05 0 -0.08 0 0.17M0 0.55v0.01",
};
// No value gets the red cross of a failure. The last look is shared by the smallest values.
const VALUE_LOOKS = [
  ["group", "circle"],
  ["comparison", "square"],
  ["inconclusive", "diamond"],
  ["pass", "up"],
  ["ink", "down"],
  ["muted", "circle"],
];

function outline(shape, { x, y, size: r }) {
  if (shape === "circle") return `M${x - r} ${y}a${r} ${r} 0 1 0 0 -0.01z`;
  return `M${SHAPES[shape].map(([dx, dy]) => `${x + dx * r} ${y + dy * r}`).join("L")}z`;
}

function markOf({ tone, shape, isHollow }, dot, attributes = {}) {
  const style = `--tone:var(--fv-${tone})`;
  const kind = isHollow ? "few" : tone === "muted" ? "pale" : "solid";
  return el(`path.dot.${kind}`, { d: outline(shape, dot), style, ...attributes });
}

function signOf({ sign, isHollow }, { x, y, size }) {
  if (!sign || isHollow) return null;
  return el("path.sign", { d: sign, transform: `translate(${x} ${y}) scale(${size})` });
}

function keyMark(look) {
  const dot = { x: 7, y: 7, size: look.sign && !look.isHollow ? 6.5 : 4.8 };
  const frame = { width: 14, height: 14, "aria-hidden": true };
  return el("svg.key-mark", frame, markOf(look, dot), signOf(look, dot));
}

function verdictLook({ tone, keyWords: words, isFew }) {
  const order = Object.keys(VERDICT_SHAPES).indexOf(tone);
  const [shape, sign] = [VERDICT_SHAPES[tone], VERDICT_SIGNS[tone]];
  return { tone, shape, sign, isHollow: isFew, words, order };
}

/** The features of which every subgroup has one value. */
function colourable(app) {
  const values = app.groups.get(app.scene.subgroups[0])?.values ?? {};
  return app.scene.features.filter(({ feature }) => Object.hasOwn(values, feature));
}

/** Gives a function from a group and its reading to its look, with the words for the key. */
function lookChosen(app) {
  const chosen = colourable(app).find(({ feature }) => feature === app.choices.colourBy);
  if (!chosen) return (_, reading) => verdictLook(reading);
  const { feature, values, counts } = chosen;
  const used = new Set(app.scene.subgroups.map((key) => app.groups.get(key).values[feature]));
  const size = (value) => counts[values.indexOf(value)] ?? 0;
  const own = used.size > VALUE_LOOKS.length ? VALUE_LOOKS.length - 1 : used.size;
  const largest = [...used].sort((a, b) => size(b) - size(a)).slice(0, own);
  const named = largest.sort((a, b) => values.indexOf(a) - values.indexOf(b));
  return (group, { isFew }) => {
    const value = group.values[feature];
    const order = named.includes(value) ? named.indexOf(value) : own;
    const [tone, shape] = VALUE_LOOKS[order];
    const words = order < own ? value : counted(used.size - own, "other value");
    return { tone, shape, isHollow: isFew, words, order };
  };
}

/** The choice of colours, and a key to the marks that are drawn. */
function keyView(app) {
  const choice = el("select", { onchange: () => app.choose({ colourBy: choice.value || null }) });
  const entries = el("div.entries");
  const node = el("footer.legend.key", {}, el("label", {}, "Colour by", choice), entries);
  let listed = null;

  function draw(looks, note) {
    const features = colourable(app);
    if (listed !== app.version) {
      const options = features.map(({ feature, title }) => el("option", { value: feature }, title));
      fill(choice, el("option", { value: "" }, "verdict"), options);
      listed = app.version;
    }
    choice.value = features.find(({ feature }) => feature === app.choices.colourBy)?.feature ?? "";
    const filled = (look) => (choice.value ? { ...look, isHollow: false } : look);
    const distinct = [...new Map(looks.map((look) => [look.words, filled(look)])).values()];
    distinct.sort((a, b) => a.order - b.order);
    if (looks.some((look) => look.isHollow && !filled(look).isHollow)) {
      distinct.push({ tone: "muted", shape: "circle", isHollow: true, words: "Hollow: few people" });
    }
    const entry = (look) => el("span", {}, keyMark(look), look.words);
    const notes = ["Size: people", note].map((words) => words && el("span.hint", {}, words));
    fill(entries, distinct.filter(({ words }) => words).map(entry), notes);
  }
  return { node, draw };
}
