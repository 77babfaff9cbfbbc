// One booking, shown as a checkout, as tickets or as ended, whichever it is now.

import { el, fill } from "../dom.js";
import { refundNotes } from "./bill.js";
import { checkoutView } from "./checkout.js";
import { FollowedBooking } from "./followed-booking.js";
import { bookingHeading } from "./heading.js";
import { routes } from "./routes.js";
import { ticketsView } from "./tickets.js";

/** @import { Step } from "./step.js" */
/** @import { Show } from "./types.js" */

/**
 * Draws itself, and answers with a function that brings it up to date.
 * @typedef {(step: Step, show: Show, booking: FollowedBooking) => () => void} View
 */

/** @param {Step} step @param {string} id */
export async function bookingStep(step, id) {
  if (!step.api.token) return step.showSignIn();
  const booking = new FollowedBooking(step, await step.api.call("GET", `/v1/bookings/${encodeURIComponent(id)}`));
  const show = await step.showDetails(booking.current.show_id);
  let drawn = "";
  let update = () => {};
  booking.onChange = () => {
    const { status, seats } = booking.current;
    if (drawn !== `${status} ${seats}`) {
      if (drawn) step.alert("");
      if (drawn && status === "CONFIRMED") step.emit("hotseat-confirmed", booking.current);
      drawn = `${status} ${seats}`;
      const view = status === "PENDING_PAYMENT" ? checkoutView : status === "CONFIRMED" ? ticketsView : endedView;
      update = view(step, show, booking);
    }
    update();
  };
  booking.onChange();
  booking.follow();
}

/** @type {Record<string, string>} */
const ENDINGS = { EXPIRED: "Your hold has run out", RELEASED: "Seats released", CANCELLED: "Booking cancelled" };

/** @type {View} */
function endedView(step, show, booking) {
  const { status, seats, reference } = booking.current;
  const notes = el("div", { class: "stack tight", role: "status" });
  step.show(
    { href: routes.home, label: "Start" },
    bookingHeading(ENDINGS[status], show),
    el(
      "div",
      { class: "card stack narrow" },
      el("p", {}, `${seats.join(", ")} ${seats.length === 1 ? "is" : "are"} no longer yours.`),
      notes,
      el("p", { class: "muted small" }, `Reference ${reference}`),
      show.status !== "CANCELLED" && el("a", { class: "button primary", href: routes.show(show.id) }, "Choose seats again"),
    ),
  );
  return () => {
    const outcome = status === "EXPIRED" ? "you get the seats if they are still free, and otherwise a refund" : "it is refunded";
    const lines = refundNotes(show, booking.current);
    if (booking.openPayment) lines.push(`If your payment still goes through, ${outcome}.`);
    if (notes.textContent !== lines.join("")) fill(notes, lines.map((line) => el("p", {}, line)));
  };
}
