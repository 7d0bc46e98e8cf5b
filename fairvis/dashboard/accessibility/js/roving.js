// A table with a button for each of forty groups is one stop for Tab. Arrow keys move inside it.

const MOST_STOPS = 8;
const ROVING_HELP = { name: "Arrow keys", meaning: "They move through this table. Tab leaves it." };

function addRoving(nodes) {
  for (const table of nodes.filter((node) => node.matches?.(".figures table:not(.roving)"))) {
    // The buttons on a card that a cell opens are stops of their own while it is open.
    const buttons = [...table.querySelectorAll(".opens, [data-action]:not(.more *)")];
    if (buttons.length <= MOST_STOPS) continue;
    const reach = (chosen) => buttons.forEach((each) => (each.tabIndex = each === chosen ? 0 : -1));
    table.classList.add("roving");
    reach(buttons.find((each) => each.matches(":focus")) ?? buttons[0]);
    table.addEventListener("focusin", ({ target }) => buttons.includes(target) && reach(target));
    table.addEventListener("keydown", (event) => {
      const next = buttons.includes(event.target) && buttonAfter(event, buttons);
      if (!next) return;
      event.preventDefault();
      next.focus();
    });
  }
}

function buttonAfter({ key, target }, buttons) {
  const cell = target.closest("td, th");
  const place = [...cell.children].indexOf(target);
  const isBelowOrAbove = (each) => {
    const other = each.closest("td, th");
    return other.offsetLeft === cell.offsetLeft && [...other.children].indexOf(each) === place;
  };
  const among = ["ArrowUp", "ArrowDown"].includes(key) ? buttons.filter(isBelowOrAbove) : buttons;
  const at = among.indexOf(target);
  const to = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1 };
  return among[{ ...to, Home: 0, End: among.length - 1 }[key]];
}
