// The words that are visible under an element, shadow roots included.
(root) => {
  const words = [];
  function walk(node) {
    if (node instanceof Text) {
      words.push(...node.data.split(/\s+/).filter((word) => /[\p{L}\p{N}]/u.test(word)));
      return;
    }
    if (!(node instanceof Element)) return;
    if (node.matches('style, script, title, desc, [data-testid="stIconMaterial"]')) return;
    const [style, box] = [getComputedStyle(node), node.getBoundingClientRect()];
    if (style.display !== "contents" && !node.checkVisibility({ visibilityProperty: true })) return;
    if (style.overflow === "hidden" && box.width <= 1 && box.height <= 1) return;
    if (node.matches("details:not([open])")) return walk(node.querySelector("summary"));
    node.shadowRoot?.childNodes.forEach(walk);
    node.childNodes.forEach(walk);
  }
  walk(root);
  return words;
}
