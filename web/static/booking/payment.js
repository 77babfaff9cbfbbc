// Starts a payment and hands it to the operator's page, or to the sandbox. No card data passes through here.

import { el, fill } from "../dom.js";
import { money } from "./format.js";

/** @import { FollowedBooking } from "./followed-booking.js" */
/** @import { Step } from "./step.js" */

/** A payment begun any later would often take the money after the seats had gone. */
const LAST_MINUTE_MS = 60_000;

/** @param {Step} step @param {import("./types.js").Show} show @param {FollowedBooking} booking */
export function paymentPanel(step, show, booking) {
  const payButton = el("button", { class: "primary", onclick: step.action(pay) });
  const checkButton = el("button", { onclick: step.action(check) }, "I have paid");
  const gatewayForm = el("div", { class: "stack" });
  const progress = el("p", { class: "muted small", role: "status" });
  const isTooLate = () => booking.msLeft() <= LAST_MINUTE_MS;

  async function pay() {
    // The device may have slept since the last reading, and its timers with it.
    await booking.refresh();
    if (booking.current.status !== "PENDING_PAYMENT" || isTooLate()) return;
    const chosen = step.setting("gateway") ?? undefined;
    const { booking_id, amount, payments } = booking.current;
    // Not random, so that a reload or a second tab goes on with the same payment and cannot charge twice.
    const key = ["pay", booking_id, amount, chosen, payments.filter(({ status }) => status !== "OPEN").length].join(":");
    const { gateway, checkout, payment_id } = await booking.change("POST", "payments", { key, body: { gateway: chosen } });
    if (!checkout || booking.current.status !== "PENDING_PAYMENT") return;

    const sandboxLink =
      /^https?:/.test(checkout.sandbox_url ?? "") &&
      el("a", { class: "button primary", href: checkout.sandbox_url, target: "_blank" }, "Pay in the sandbox (new tab)");
    fill(gatewayForm, sandboxLink, el("slot", { name: "payment" }));
    progress.textContent = "Waiting for your payment. Your tickets will appear here.";
    if (sandboxLink) {
      payButton.hidden = true;
      sandboxLink.focus();
    }
    step.emit("hotseat-checkout", { gateway, checkout, payment_id, booking: booking.current });
  }

  async function check() {
    progress.textContent = "Checking…";
    await booking.checkPayment().finally(() => {
      progress.textContent = "No payment has arrived yet. If you have just paid, your tickets will appear here.";
    });
  }

  function update() {
    const { amount } = booking.current;
    const firstLabel = amount === 0 ? "Confirm booking" : `Pay ${money(show, amount)}`;
    const label = booking.openPayment ? "Continue payment" : firstLabel;
    if (payButton.textContent !== label) payButton.textContent = label;
    payButton.disabled = isTooLate();
    checkButton.hidden = !booking.openPayment;
    if (!booking.openPayment) {
      payButton.hidden = false;
      fill(gatewayForm);
      fill(progress);
    }
  }

  return { element: el("div", { class: "stack" }, payButton, gatewayForm, progress, checkButton), update, isTooLate };
}
