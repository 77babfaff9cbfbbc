import { el } from "../dom.js";
import { explain, isRefusal } from "./refusals.js";

/** @param {import("./step.js").Step} step @param {import("./followed-booking.js").FollowedBooking} booking */
export function promoForm(step, booking) {
  const input = el("input", {
    required: true,
    maxlength: 64,
    autocomplete: "off",
    autocapitalize: "characters",
    spellcheck: "false",
    "aria-describedby": "promo-problem",
  });
  const problem = el("p", { id: "promo-problem", class: "notice bad", role: "alert" });

  async function apply() {
    problem.textContent = "";
    try {
      await booking.change("PUT", "promo", { body: { code: input.value.trim() } });
      input.value = "";
    } catch (error) {
      if (!isRefusal(error, "UNKNOWN_PROMO_CODE", "PROMO_NOT_USABLE", "INVALID_REQUEST")) throw error;
      problem.textContent = isRefusal(error, "INVALID_REQUEST") ? "There is no such promo code." : explain(error);
    }
    input.ariaInvalid = String(problem.textContent !== "");
  }

  async function remove() {
    await booking.change("DELETE", "promo");
    input.focus();
  }

  const removeButton = el("button", { type: "button", onclick: step.action(remove) }, "Remove code");
  const element = el(
    "form",
    { class: "stack", onsubmit: step.action(apply) },
    el("div", { class: "fields" }, el("label", {}, "Promo code", input), el("button", {}, "Apply"), removeButton),
    problem,
  );
  const update = () => {
    removeButton.hidden = !booking.current.promo;
    // A payment that has started is for the old total, and would only be refunded.
    element.hidden = Boolean(booking.openPayment);
  };
  return { element, update };
}
