// A hold: its bill, the time that is left, and the ways to pay or to give it up.

import { el, fill } from "../dom.js";
import { bill, refundNotes } from "./bill.js";
import { countdown } from "./countdown.js";
import { money } from "./format.js";
import { bookingHeading } from "./heading.js";
import { paymentPanel } from "./payment.js";
import { promoForm } from "./promo.js";
import { routes } from "./routes.js";

/** @type {import("./booking-step.js").View} */
export function checkoutView(step, show, booking) {
  const billHolder = el("div");
  const promo = promoForm(step, booking);
  const payment = paymentPanel(step, show, booking);
  const refunds = el("p", { class: "notice" });
  const clock = el("p", { class: "countdown row spread" }, "Your seats are held for ");
  const warning = el("p", { class: "notice bad", role: "status" });
  const extendButton = el("button", { onclick: step.action(extend) }, "Ask for more time");
  const release = el("button", { onclick: step.action(() => booking.change("POST", "release")) }, "Release seats");
  let mayExtend = true;
  let billed = "";

  async function extend() {
    const deadline = booking.current.hold_expires_at;
    await booking.change("POST", "extend");
    mayExtend = false;
    const isLonger = booking.current.hold_expires_at !== deadline;
    if (isLonger) step.announce("Your seats are held for longer.");
    else step.alert("This hold cannot be made any longer.");
    updateDeadline();
    title.focus();
  }

  function updateDeadline() {
    const isOver = booking.msLeft() <= 0;
    const isLate = payment.isTooLate();
    let text = "";
    if (isOver) text = booking.openPayment ? "Time is up. Waiting to hear how your payment went…" : "Time is up.";
    else if (isLate && booking.openPayment) text = "Less than a minute is left. Finish your payment now.";
    else if (isLate) text = "Less than a minute is left, which is too little to start a payment.";
    if (warning.textContent !== text) warning.textContent = text;
    clock.classList.toggle("urgent", isLate);
    // The first payment has already added the grace period, which is given once.
    extendButton.hidden = !isLate || isOver || !mayExtend || booking.current.payments.length > 0;
    payment.update();
  }

  const title = el("h2", { tabindex: -1 }, "Payment");
  clock.append(
    countdown(
      step,
      () => booking.msLeft(),
      (seconds) => {
        if (seconds === 120) step.announce("Two minutes are left. Start your payment in the next minute.");
        updateDeadline();
      },
    ),
  );
  step.show(
    { href: routes.show(show.id), label: "Seat map" },
    bookingHeading("Checkout", show, "Payment"),
    el(
      "div",
      { class: "columns" },
      el("div", { class: "card stack" }, el("h2", {}, "Your order"), billHolder, promo.element),
      el("div", { class: "card stack" }, title, clock, warning, extendButton, refunds, payment.element, release),
    ),
  );

  return () => {
    const { amount, promo: code } = booking.current;
    if (billed !== `${amount} ${code?.code}`) {
      if (billed) step.announce(`The total is now ${money(show, amount)}.`);
      billed = `${amount} ${code?.code}`;
      fill(billHolder, bill(show, booking.current));
    }
    const notes = refundNotes(show, booking.current).join(" ");
    refunds.textContent = notes && `A payment did not match this order. ${notes}`;
    promo.update();
    updateDeadline();
  };
}
