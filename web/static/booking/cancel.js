// Cancelling a sale, after saying what comes back.

import { el } from "../dom.js";
import { money } from "./format.js";

/**
 * @param {import("./step.js").Step} step
 * @param {import("./types.js").Show} show
 * @param {import("./followed-booking.js").FollowedBooking} booking
 */
export function cancelPanel(step, show, booking) {
  const refundNow = () => booking.current.refund_if_cancelled ?? null;
  /** @type {number | null} */
  let quoted = null;
  const quote = el("p", { id: "cancel-quote", role: "status" });
  /** @type {HTMLDialogElement} */
  const dialog = el(
    "dialog",
    { class: "card", "aria-labelledby": "cancel-title", "aria-describedby": "cancel-quote" },
    el(
      "div",
      { class: "stack" },
      el("h2", { id: "cancel-title" }, "Cancel this booking?"),
      quote,
      el("p", { class: "muted" }, "Your tickets will stop working. This cannot be undone."),
      el(
        "div",
        { class: "row" },
        el("button", { onclick: () => dialog.close() }, "Keep my tickets"),
        el("button", { class: "danger", onclick: step.action(cancel) }, "Yes, cancel"),
      ),
    ),
  );

  /** @param {string} [preface] */
  function showQuote(preface = "") {
    quoted = refundNow();
    if (quoted === null || !dialog.isConnected) return dialog.close();
    const back = quoted === 0 ? "nothing back" : `${money(show, quoted)} back`;
    quote.textContent = `${preface}You get ${back}, of the ${money(show, booking.current.amount)} that you paid.`;
    if (!dialog.open) dialog.showModal();
  }

  async function ask() {
    await booking.refresh();
    showQuote();
  }

  async function cancel() {
    try {
      // The refund falls as the show nears, perhaps while the question was open.
      await booking.refresh();
      if (refundNow() !== quoted) return showQuote("The refund has just changed. ");
      await booking.change("POST", "cancel", { body: {} });
    } catch (error) {
      // An open dialog would hide the reason.
      dialog.close();
      throw error;
    }
  }

  const button = el("button", { class: "danger", onclick: step.action(ask) }, "Cancel booking");
  const refusal = el("p", { class: "muted small" }, "This booking cannot be cancelled.");
  const update = () => {
    button.hidden = refundNow() === null;
    refusal.hidden = !button.hidden;
  };
  return { element: el("div", { class: "stack" }, button, refusal, dialog), update };
}
