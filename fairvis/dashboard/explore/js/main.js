// The state that links the four views. Hovering never leaves the browser.

function createApp(root) {
  const announcer = el("div.unseen", { role: "status" });
  let [views, hovered] = [[], null];

  const app = {
    choices: { stamp: 0 },
    groups: new Map(),

    /** The pinned and the hovered group. The last one hovered stays until the pointer leaves. */
    roles() {
      const { pinned } = app.choices;
      return [
        ["pinned", app.groups.get(pinned)],
        ["hovered", hovered === pinned ? undefined : app.groups.get(hovered)],
      ];
    },

    hover(key) {
      if (key === hovered) return;
      hovered = key;
      views.forEach((view) => view.light());
    },

    pin(key) {
      // A click on the group that was pinned for her makes it her own choice.
      const { pinned, followsWorst } = app.choices;
      app.choose({ pinned: key === pinned && !followsWorst ? null : key, followsWorst: false });
    },

    /** Show a change at once, before Python has heard of it. */
    preview(changes) {
      app.choices = { ...app.choices, ...changes };
      draw();
    },

    choose(changes) {
      app.preview({ ...changes, stamp: Math.max(Date.now(), app.choices.stamp + 1) });
      root.setAttribute("aria-busy", true);
      app.send("choices", app.choices);
    },

    announce: (words) => fill(announcer, words),

    receive({ data, setStateValue, setTriggerValue }) {
      const { version, scene, pin, choices, ...fixtures } = data;
      if (version !== app.version) app.scene = JSON.parse(scene);
      Object.assign(app, fixtures, { version, pinData: pin, send: setStateValue });
      app.explain = (asked) => setTriggerValue("explain", asked);
      app.build = () => setTriggerValue("build", true);
      const groups = [...(pin?.groups ?? []), ...app.scene.groups];
      app.groups = new Map(groups.map((group) => [group.key, group]));
      // An answer to an earlier click must not undo a later one.
      const isCurrent = choices.stamp >= app.choices.stamp;
      if (isCurrent) app.choices = choices;
      root.setAttribute("aria-busy", !isCurrent);
      root.style.setProperty("--strips", app.scene.metrics.length);
      if (!views.length) {
        views = [featuresView, subgroupsView, compareView, cardsView].map((view) => view(app));
        fill(root, views.map((view) => view.node), announcer);
      }
      draw();
    },
  };

  function draw() {
    views.forEach((view) => view.update());
    views.forEach((view) => view.light());
  }

  root.addEventListener("pointerdown", ({ target }) => {
    const menu = root.querySelector(".menu");
    if (!menu.contains(target)) menu.open = false;
  });
  root.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && app.hover(null));
  root.addEventListener("keydown", ({ key }) => key === "Escape" && app.hover(null));
  return app;
}

/** Streamlit calls this on every run of the page, with the same parent. */
export default function (component) {
  const parent = component.parentElement;
  const root = parent.querySelector(".explore") ?? parent.appendChild(el("div.explore"));
  root.app ??= createApp(root);
  root.app.receive(component);
}
