// View B: every subgroup as a dot, on a strip for each metric.

const MARGIN = 16;
// Room above the dots for the names' lines to bend, and below for the pinned and hovered intervals.
const [BEND, LANE] = [10, 27];
// The most of a strip's height that names may take.
const NAMES_SHARE = 0.36;

function subgroupsView(app) {
  const title = el("h2");
  const views = toggle(app, "showsList", ["Dots", "List"]);
  const [size, menu, list] = [sizeSlider(app), metricMenu(app), listView(app)];
  const body = el("div.scroll.strips");
  const notes = el("p.left-out");
  const legend = keyView(app);
  let [strips, drawn] = [[], null];

  function update() {
    [views, size, menu].forEach((control) => control.update());
    const { minSize, showsList, colourBy } = app.choices;
    const all = app.scene.subgroups.map((key) => app.groups.get(key));
    const shown = all.filter((group) => group.people >= minSize);
    const part = shown.length < all.length ? `${WHOLE.format(shown.length)} of ` : "";
    fill(title, part + counted(all.length, "subgroup"));
    fill(notes, app.scene.leftOut.join(" "));
    [body.hidden, legend.node.hidden, list.node.hidden] = [showsList, showsList, !showsList];

    const wanted = () => [app.version, shown.length, colourBy, body.offsetWidth, body.offsetHeight].join();
    if (wanted() === drawn) return;
    const lookOf = lookChosen(app);
    strips = showsList ? [] : app.scene.metrics.map((metric) => strip(app, metric, shown, lookOf));
    legend.draw(strips.flatMap((each) => each.looks), strips[0]?.keyNote);
    const advice = all.length
      ? "Lower the minimum size to see subgroups."
      : "Tick features on the left, or untick some, to make subgroups.";
    refill(body, !shown.length && el("p.empty", {}, advice), strips.map((each) => each.node));
    // Names take their room first, since that changes the height of every strip.
    strips.forEach((each) => each.name());
    strips.forEach((each) => each.draw());
    drawn = wanted();
    list.draw(showsList ? shown : []);
    light();
  }

  function light() {
    strips.forEach((each) => each.light());
    list.light();
  }

  const resizes = new ResizeObserver(() => body.isConnected && requestAnimationFrame(update));
  resizes.observe(body);
  const header = el("header", {}, title, size.node, menu.node, views.node);
  const parts = [header, body, list.node, notes, legend.node];
  return { node: el("section.panel.subgroups", { "aria-label": "Subgroups" }, parts), update, light };
}

function tickLabel(value) {
  const notation = Math.abs(value) >= 1e4 ? "compact" : "standard";
  const rounded = Number(value.toFixed(12)) + 0;
  return rounded.toLocaleString("en-US", { notation, maximumSignificantDigits: 6 }).replace("-", "−");
}

function strip(app, metric, groups, lookOf) {
  const readingOf = (group) => group.readings[metric.name];
  const valued = groups.filter((group) => readingOf(group).value !== null);
  const inOrder = valued.sort((a, b) => readingOf(a).value - readingOf(b).value);
  // Lighting up a group repaints only the upper layer, however many dots lie beneath.
  const [lower, upper] = [el("svg"), el("svg.lights")];
  const names = namesView(app, metric, worstOf(app, metric, groups), lookOf);
  let [dots, lines, width, height, middle, current] = [[], [], 0, 0, 0, -1];
  const overall = app.scene.overall[metric.name].value;
  const [start, end, steps] = metric.axis;
  const along = (value) => Math.min(Math.max((value - start) / (end - start), -0.02), 1.02);
  const xOf = (value) => MARGIN + along(value) * (width - 2 * MARGIN);

  function pointed(event) {
    const box = plot.getBoundingClientRect();
    return dotAt(dots, event.clientX - box.left, event.clientY - box.top - middle)?.group.key;
  }

  function press(event) {
    const place = placeAfter(event, current, inOrder.length);
    if (place >= 0) {
      app.hover(inOrder[(current = place)].key);
      app.announce(spoken(inOrder[current], metric));
    } else if (current >= 0 && [" ", "Enter"].includes(event.key)) {
      event.preventDefault();
      app.pin(inOrder[current].key);
    }
  }

  const plot = el(
    "div.plot",
    {
      tabindex: 0,
      role: "application",
      "aria-label": `${metric.title}. Arrow keys move between subgroups, and Enter pins one.`,
      onpointermove: (event) => {
        const key = pointed(event);
        plot.style.cursor = key ? "pointer" : "";
        if (key) app.hover(key);
      },
      onclick: (event) => pointed(event) && app.pin(pointed(event)),
      onkeydown: press,
    },
    lower,
    upper,
  );

  function name() {
    width = plot.clientWidth;
    lines = names.place(xOf, width, node.clientHeight * NAMES_SHARE);
  }

  function draw() {
    height = plot.clientHeight;
    middle = (BEND + height - LANE) / 2;
    const radius = radiusScale(groups, height);
    const toDot = (scale) => (group) => {
      const look = lookOf(group, readingOf(group));
      const size = Math.max(radius(group.people) * scale, SMALLEST_RADIUS);
      const isNamed = lines.some(({ key }) => key === group.key);
      // Corners need more room than the circle of the same area, and a named mark may get a ring.
      const r = (look.shape === "circle" ? size : size * 1.25) + (isNamed ? 2 : 0);
      return { group, look, x: xOf(readingOf(group).value), size, r, isNamed };
    };
    dots = spreadApart((scale) => valued.map(toDot(scale)), middle - BEND);
    const rule = (kind, value) =>
      el(`line.${kind}`, { x1: xOf(value), x2: xOf(value), y1: BEND, y2: height - 2 });
    const leader = ({ key, x, y }) => {
      const dot = dots.find(({ group }) => group.key === key);
      const from = metric.isWorseOnRight ? -3 : 3;
      return el("path.leader", { d: `M${x + from} ${y}H${x}V0L${dot.x} ${BEND}V${middle + dot.y - dot.size}` });
    };
    const shapes = dots.map((dot) => {
      const mark = markOf(dot.look, dot, { "data-key": dot.group.key });
      mark.classList.toggle("confirmed", readingOf(dot.group).isConfirmed);
      return [mark, signOf(dot.look, dot)];
    });
    const ticks = Array.from({ length: steps + 1 }, (_, at) => start + (at * (end - start)) / steps);
    const tick = (value) => (metric.isPercent ? `${Math.round(value * 100)}%` : tickLabel(value));
    const every = Math.ceil((ticks.length * 38) / Math.max(width, 1));
    const labelled = ticks.filter((_, at) => at % every === 0);
    fill(
      lower,
      ticks.map((value) => rule("grid", value)),
      labelled.map((value) => el("text.axis", { x: xOf(value), y: height + 11 }, tick(value))),
      base.value !== null && rule("overall", base.value),
      lines.map(leader),
      el("g", { transform: `translate(0 ${middle})` }, shapes),
    );
  }

  function light() {
    names.light();
    const shown = app.roles().filter(([, group]) => group).map(([role, group]) => lit(role, group));
    const [left, right] = shown.sort((a, b) => a.x - b.x);
    if (right) {
      // The two values move apart, and stay inside the strip.
      const apart = left.half + right.half;
      const centre = Math.min(Math.max((left.x + right.x) / 2, 2 * left.half), width - 2 * right.half);
      if (right.x - left.x < apart) [left.x, right.x] = [centre - left.half, centre + right.half];
    }
    const group = ({ role, marks, words, x }) =>
      el(`g.${role}`, {}, marks, el("text", { x, y: height - 3 }, words));
    fill(upper, shown.map(group));
  }

  /** A ring round a group's dot, if it has one here, and below the dots its interval and value. */
  function lit(role, group) {
    const reading = readingOf(group);
    const { value, low, high, isFew } = reading;
    const own = dots.find((dot) => dot.group.key === group.key);
    const placed = (words, x, marks) => {
      const told = role === "hovered" ? words : own?.isNamed ? "pinned" : `pinned: ${words}`;
      const half = told.length * 3.4 + 4;
      return { role, marks, words: told, half, x: Math.min(Math.max(x, half), width - half) };
    };
    if (value === null) return placed("no value", width / 2);
    const [x, lane] = [xOf(value), height - LANE + (role === "pinned" ? 5 : 10)];
    const ring = own && { x, y: middle + own.y, size: own.size * 1.3 + 2.5 };
    // An interval that runs on past the scale is left open at that end.
    const cap = (at) => (at !== null && at >= start && at <= end ? "m0 -3v6m0 -3" : "");
    const beyond = value > end ? " (off the scale →)" : value < start ? " (← off the scale)" : "";
    return placed(`${figure(value, metric)}${isFew ? ", too few" : ""}${beyond}`, x, [
      ring && el("path.stem", { d: `M${x} ${ring.y + ring.size}V${lane}` }),
      ring && el("path.marker", { d: outline("circle", ring) }),
      el("path.whisker", { d: `M${xOf(low ?? start)} ${lane}${cap(low)}H${xOf(high ?? end)}${cap(high)}` }),
      el("path.point", { d: outline("circle", { x, y: lane, size: 3 }) }),
    ]);
  }

  const missing = groups.length - valued.length;
  const undrawn = missing > 0 && `${WHOLE.format(missing)} with no value, not drawn`;
  const isAlone = app.scene.metrics.length === 1;
  const base = baseline(valued.map(readingOf), overall, metric);
  const node = el(
    "div.strip",
    { "data-metric": metric.name },
    el(
      "div.head",
      {},
      el("h3", {}, metric.title),
      base.value !== null && el("span.overall-key", {}, base.words),
      !isAlone && undrawn && el("span.hint", {}, undrawn),
    ),
    el("div.meaning", {}, el("p.hint", {}, metric.meaning), el("span.hint.worse", {}, metric.hint)),
    names.node,
    plot,
  );
  const looks = valued.map((group) => lookOf(group, readingOf(group)));
  return { node, looks, keyNote: isAlone && undrawn, name, draw, light };
}

/** The dashed line: the reference that the verdicts rest on, if there is one, or else everyone. */
function baseline(readings, overall, metric) {
  const judged = readings.find(({ against, other }) => against !== null && other !== null);
  if (!judged) return { value: overall, words: overall !== null && `${figure(overall, metric)} overall` };
  const words = `${figure(judged.other, metric)} for ${judged.against}, the reference`;
  return { value: judged.other, words: `${words} · ${figure(overall, metric)} overall` };
}

/** The steps grow, because subgroups differ in size by orders of magnitude. */
function sizeSlider(app) {
  const steps = [1, 5, 10, 20, 30, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 5e4, 1e5, 1e6];
  const sizes = steps.filter((step) => step === 1 || step <= app.scene.people / 2);
  const chosen = () => ({ minSize: sizes[input.value] });
  const input = el("input", {
    type: "range",
    max: sizes.length - 1,
    "aria-label": "Minimum size",
    oninput: () => app.preview(chosen()),
    onchange: () => app.choose(chosen()),
  });
  const output = el("span.size-now");
  function update() {
    input.value = sizes.findLastIndex((size) => size <= app.choices.minSize);
    input.setAttribute("aria-valuetext", people(app.choices.minSize));
    fill(output, WHOLE.format(app.choices.minSize));
  }
  return { node: el("label.size", {}, el("span", {}, "Min. size"), input, output), update };
}

function metricMenu(app) {
  const boxes = app.available.map(([name]) => {
    const change = ({ target }) => {
      const others = app.choices.metrics.filter((other) => other !== name);
      app.choose({ metrics: target.checked ? [...others, name] : others });
    };
    return el("input", { type: "checkbox", value: name, onchange: change });
  });
  const labels = app.available.map(([, title], place) => el("label", {}, boxes[place], title));
  const close = (event) => event.key === "Escape" && (node.open = false);
  const node = el(
    "details.menu",
    { hidden: boxes.length < 2, onkeydown: close },
    el("summary", {}, "More metrics"),
    el("div", {}, labels),
  );
  function update() {
    for (const box of boxes) {
      box.disabled = box.value === app.scene.metrics[0].name;
      box.checked = box.disabled || app.choices.metrics.includes(box.value);
    }
  }
  return { node, update };
}
