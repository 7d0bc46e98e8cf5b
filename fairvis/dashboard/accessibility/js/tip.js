// The one tooltip. It is in the browser's top layer, where no container can cut it off.

const [REST_MS, GAP] = [200, 8];

function explainTerms(terms) {
  const tip = document.body.appendChild(document.createElement("div"));
  Object.assign(tip, { className: "fv-tip", popover: "manual", role: "tooltip" });
  let [anchor, timer, follows] = [null, 0, null];

  function show({ entries, box }) {
    const line = ({ name, meaning }) => {
      const [words, bold] = [document.createElement("p"), document.createElement("b")];
      bold.append(`${name}. `);
      words.append(bold, meaning);
      return words;
    };
    tip.replaceChildren(...entries.map(line));
    tip.style.fontFamily = getComputedStyle(document.querySelector(".stApp")).fontFamily;
    tip.togglePopover(true);
    const [above, most] = [box.top - GAP - tip.offsetHeight, innerHeight - tip.offsetHeight - GAP];
    tip.style.top = `${above >= GAP ? above : Math.max(Math.min(box.bottom + GAP, most), 0)}px`;
    tip.style.left = `${Math.max(Math.min(box.left, innerWidth - tip.offsetWidth - GAP), GAP)}px`;
    anchor = box;
  }

  function hide() {
    clearTimeout(timer);
    if (anchor) tip.replaceChildren();
    if (anchor) tip.togglePopover(false);
    anchor = follows = null;
  }

  function showFor(node) {
    const entries = node.isConnected ? terms.entriesOf(node) : [];
    if (node.matches(".roving :is(.opens, [data-action]:not(.more *))")) entries.push(ROVING_HELP);
    if (!entries.length) return hide();
    const labelled = node.matches("input, textarea") && around(node, "label, .stElementContainer");
    show({ entries, box: (labelled || node).getBoundingClientRect() });
    follows = node;
  }

  addEventListener("pointermove", (event) => {
    const [target, x, y] = [event.composedPath()[0], event.clientX, event.clientY];
    // It stays while the pointer moves onto it, for someone who reads through a magnifier.
    if (anchor && (isInside(anchor, x, y) || isInside(tip.getBoundingClientRect(), x, y, GAP))) return;
    hide();
    timer = setTimeout(() => {
      const found = terms.at(target, x, y);
      if (found) show(found);
    }, REST_MS);
  });
  // Focus that moves inside a shadow root is not heard outside it, but the key's release is.
  addEventListener("keyup", ({ key }) => key === "Tab" && showFor(focused()), true);
  addEventListener("keydown", ({ key }) => key !== "Shift" && hide(), true);
  addEventListener("pointerdown", hide, true);
  addEventListener("scroll", () => (follows ? showFor(follows) : anchor && hide()), true);
}
