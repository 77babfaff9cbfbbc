// The style sheet's colours, in a form that a canvas takes.

const CATEGORY_COLOURS = 7;

/** @typedef {ReturnType<typeof readPalette>} Palette */

/** @param {HTMLElement} probe an element of the picker that shows no text of its own */
export function readPalette(probe) {
  // Reading a custom property would give `light-dark(...)` unresolved.
  const read = (/** @type {string} */ name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const categories = Array.from({ length: CATEGORY_COLOURS }, (_, index) => read(`category-${index}`));
  const palette = {
    floor: read("floor"),
    surface: read("surface"),
    text: read("text"),
    muted: read("muted"),
    line: read("line"),
    taken: read("taken"),
    accent: read("accent"),
    onAccent: read("on-accent"),
    danger: read("danger"),
    pitch: read("pitch"),
    fontFamily: getComputedStyle(probe).fontFamily,
    category: (/** @type {number} */ index) => categories[index % CATEGORY_COLOURS],
  };
  probe.removeAttribute("style");
  return palette;
}
