// Builds elements. Strings become text nodes, so nothing that a user wrote is ever read as markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * `el("button", { class: "primary", disabled: busy, onclick: pay }, "Pay")`. An attribute or child that is
 * false, null or undefined is left out, so write ARIA's "true" and "false" as strings.
 * @template {string} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement}
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return /** @type {any} */ (element);
}

/**
 * Replaces an element's children.
 * @param {ParentNode} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  const present = children.flat().filter(isPresent);
  parent.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * For `adoptedStyleSheets`, which a strict content security policy allows where it refuses `<style>`.
 * @param {string} css
 */
export function styleSheet(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  return sheet;
}

/** @param {unknown} value */
function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
