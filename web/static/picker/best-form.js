// Asks the server to choose the seats.

import { el } from "../dom.js";

/**
 * @param {import("./house.js").House} house
 * @param {(request: object) => void} hold
 */
export function bestForm({ plan, details }, hold) {
  const most = details.max_seats_per_booking;
  const counts = Array.from({ length: most }, (_, index) => el("option", { selected: index === 1 }, index + 1));
  const count = el("select", { id: "best-count" }, counts);
  const categories = plan.categories.map((name) => el("option", { value: name }, name));
  const category = el("select", { id: "best-category" }, el("option", { value: "" }, "Any"), categories);
  const accessible = el("input", { type: "checkbox" });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    hold({ count: Number(count.value), category: category.value || undefined, accessible: accessible.checked });
  };
  return el(
    "form",
    { class: "best fields", "aria-label": "Let us choose", onsubmit },
    el("div", {}, el("label", { for: "best-count" }, "How many"), count),
    categories.length > 1 && el("div", {}, el("label", { for: "best-category" }, "Category"), category),
    plan.accessible.includes(1) && el("label", { class: "check" }, accessible, "Accessible seat"),
    el("button", {}, "Best available"),
  );
}
