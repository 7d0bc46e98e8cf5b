// The names of the worst marks. Each has a row of its own above the marks, so none can be covered.

// A name's line leaves this much room for the line of the name above it.
const STEP = 7;
const NARROWEST_NAME = 0.7;

/** The subgroups to name: the worst confirmed gaps or, in focus, the worst of all if there is none. */
function worstOf(app, metric, groups) {
  const shown = new Set(groups.map((group) => group.key));
  const ranked = metric.worstFirst.filter((key) => shown.has(key)).map((key) => app.groups.get(key));
  const confirmed = ranked.filter((group) => group.readings[metric.name].isConfirmed);
  if (metric !== app.scene.metrics[0]) return confirmed.slice(0, 1);
  return confirmed.length ? confirmed.slice(0, app.scene.metrics.length > 1 ? 2 : 5) : ranked.slice(0, 1);
}

/** Rows of names, worst on top. They step away from the worse side, so no line crosses a name. */
function namesView(app, metric, named, lookOf) {
  const rows = named.map((group) => {
    const reading = group.readings[metric.name];
    const style = `color:var(--fv-${lookOf(group, reading).tone})`;
    const value = el("b", { style }, figure(reading.value, metric));
    const { onfocusin, ...pointing } = standsFor(app, group.key);
    return el("p.named", pointing, el("span", {}, group.name), ": ", value);
  });
  const node = el(`div.names.${metric.isWorseOnRight ? "leftward" : "rightward"}`, {}, rows);

  /** Place the rows that fit in `room`, and give the point at which each one's line starts. */
  function place(xOf, width, room) {
    const inward = (x) => (metric.isWorseOnRight ? x : width - x);
    const side = metric.isWorseOnRight ? "marginRight" : "marginLeft";
    let kept = rows.length;
    const ends = [];
    const lay = () => {
      for (let at = kept - 1; at >= 0; at--) {
        rows[at].style[side] = 0;
        const needed = Math.min(rows[at].offsetWidth + 2, width * NARROWEST_NAME);
        const wanted = inward(xOf(named[at].readings[metric.name].value));
        const furthest = width - 2 - at * STEP;
        ends[at] = Math.min(Math.max(wanted, needed, at < kept - 1 ? ends[at + 1] + STEP : 0), furthest);
        rows[at].style[side] = `${width - ends[at]}px`;
      }
    };
    for (lay(); kept > 1 && node.offsetHeight > room; lay()) rows[--kept].remove();
    const top = node.getBoundingClientRect().bottom;
    return named.slice(0, kept).map(({ key }, at) => {
      const box = rows[at].getBoundingClientRect();
      return { key, x: inward(ends[at]), y: box.top + box.height / 2 - top };
    });
  }

  function light() {
    for (const [role, group] of app.roles()) {
      rows.forEach((row) => row.classList.toggle(role, row.dataset.key === group?.key));
    }
  }
  return { node, place, light };
}
