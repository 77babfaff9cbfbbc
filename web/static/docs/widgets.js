import { el } from "../dom.js";

/** @typedef {import("../dom.js").Child} Child */

/** A description, in which only `code` spans are markup. @param {string | undefined} text */
export function prose(text) {
  if (!text) return null;
  return el("p", {}, text.split("`").map((piece, index) => (index % 2 ? el("code", {}, piece) : piece)));
}

/**
 * Builds its content when first opened, which keeps the page small and lets a schema contain itself.
 * @param {import("../dom.js").Attributes} attributes
 * @param {Child[]} summary
 * @param {() => Child[]} content
 */
export function disclosure(attributes, summary, content) {
  const details = el("details", attributes, el("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(el("div", {}, content())), { once: true });
  return details;
}
