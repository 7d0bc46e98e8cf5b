// Making elements. Strings only ever become text nodes, so users' text stays text.

const SVG_TAGS = new Set(["svg", "g", "path", "line", "text"]);

/** An element from "tag.class.class", its attributes and "on…" handlers, and its children. */
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** Fill anew. The focus passes to the control with the same label, or else to the first one. */
function refill(node, ...children) {
  const focused = node.getRootNode().activeElement;
  const hadFocus = focused !== node && node.contains(focused);
  fill(node, children);
  if (!hadFocus) return;
  const controls = [...node.querySelectorAll("[aria-label]")];
  (controls.find((each) => each.ariaLabel === focused.ariaLabel) ?? controls[0])?.focus();
}

/** Two buttons that switch one of the choices off and on. */
function toggle(app, choice, labels) {
  const buttons = labels.map((label, on) =>
    el("button", { onclick: () => app.choose({ [choice]: Boolean(on) }) }, label),
  );
  const update = () =>
    buttons.forEach((button, on) =>
      button.setAttribute("aria-pressed", Boolean(on) === app.choices[choice]),
    );
  return { node: el("div.toggle", { role: "group" }, buttons), update };
}

/** What makes an element stand for a subgroup: pointing or focus hovers it, and a click pins it. */
function standsFor(app, key) {
  return {
    "data-key": key,
    onpointermove: () => app.hover(key),
    onfocusin: () => app.hover(key),
    onclick: () => app.pin(key),
  };
}

/** Mark the pinned and the hovered one among elements made with `standsFor`. */
function markRoles(app, container) {
  for (const node of container.querySelectorAll(".pinned, .hovered")) {
    node.classList.remove("pinned", "hovered");
    node.querySelector(".name").setAttribute("aria-pressed", false);
  }
  for (const [role, group] of app.roles()) {
    const node = group && container.querySelector(`[data-key="${group.key}"]`);
    node?.classList.add(role);
    node?.querySelector(".name").setAttribute("aria-pressed", role === "pinned");
  }
}

/** Arrow keys move through a long list, so that Tab passes it in a step or two. */
function roveWithArrows(container) {
  const reach = (item, isReached) =>
    item.querySelectorAll("button").forEach((button) => (button.tabIndex = isReached ? 0 : -1));
  const items = () => [...container.querySelectorAll("[data-key]")];
  container.addEventListener("focusin", ({ target }) => {
    const [last, next] = [container.querySelector("[tabindex='0']"), target].map((node) =>
      node?.closest("[data-key]"),
    );
    if (last && next) reach(last, false);
    if (next) reach(next, true);
  });
  container.addEventListener("keydown", (event) => {
    const all = items();
    const place = placeAfter(event, all.indexOf(event.target.closest("[data-key]")), all.length);
    all[place]?.querySelector(".name").focus();
  });
  return () => {
    const all = items();
    const start = all.find((item) => item.matches(":focus-within")) ?? all[0];
    all.forEach((item) => reach(item, item === start));
  };
}

/** Where a key press leads among `count` things, or -1 if it leads nowhere. */
function placeAfter(event, place, count) {
  const steps = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
  const step = { ...steps, PageUp: -10, PageDown: 10, Home: -count, End: count }[event.key];
  if (!step) return -1;
  event.preventDefault();
  return Math.min(Math.max(place + step, 0), count - 1);
}

function explainButton(app, group) {
  const metric = app.scene.metrics[0];
  const { value, other } = group.readings[metric.name];
  const explain = (event) => {
    event.stopPropagation();
    app.explain(group.key);
  };
  const label = `Explain the ${metric.title.toLowerCase()} of ${group.name}`;
  const attributes = { onclick: explain, "aria-label": label, title: label };
  return value !== null && other !== null && el("button.explain", attributes, "Explain");
}

/** A value and its interval on a track, with a tick at the value that it is set against. */
function intervalTrack({ value, low, high, other, isFew }, metric) {
  const [start, end] = metric.track;
  const at = (number) => Math.min(Math.max((number - start) / (end - start), 0), 1) * 100;
  const [from, to] = [at(low ?? start), at(high ?? end)];
  return el(
    isFew ? "div.track.few" : "div.track",
    { "aria-hidden": true },
    other != null && el("i.tick", { style: `left:${at(other)}%` }),
    low !== undefined && el("i.span", { style: `left:${from}%;width:${to - from}%` }),
    el("i.point", { style: `left:${at(value)}%` }),
  );
}
