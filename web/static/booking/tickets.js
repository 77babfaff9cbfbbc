// A sale: a QR code for each seat, the PDF, and the receipt.

import { el } from "../dom.js";
import { bill, refundNotes } from "./bill.js";
import { cancelPanel } from "./cancel.js";
import { bookingHeading } from "./heading.js";
import { routes } from "./routes.js";

/** @import { Step } from "./step.js" */
/** @import { Booking, Ticket } from "./types.js" */

/** @type {import("./booking-step.js").View} */
export function ticketsView(step, show, booking) {
  const sale = booking.current;
  const refunds = el("p", { class: "notice" });
  const cancel = cancelPanel(step, show, booking);

  async function download() {
    const href = await blobUrl(step, `${booking.path}/tickets.pdf`);
    el("a", { href, download: `tickets-${sale.reference}.pdf` }).click();
  }

  step.show(
    { href: routes.home, label: "Start" },
    bookingHeading("Your tickets", show, "Tickets"),
    el("p", { class: "notice good" }, "You are booked. Show these codes at the door. Reference ", el("strong", {}, sale.reference)),
    el(
      "div",
      { class: "columns" },
      el("ul", { class: "tickets" }, sale.tickets.map((ticket) => ticketCard(step, sale, ticket))),
      el(
        "div",
        { class: "card stack" },
        el("h2", {}, "Receipt"),
        bill(show, sale),
        refunds,
        el("button", { class: "primary", onclick: step.action(download) }, "Download PDF"),
        cancel.element,
      ),
    ),
  );
  return () => {
    refunds.textContent = refundNotes(show, booking.current).join(" ");
    cancel.update();
  };
}

/** @param {Step} step @param {Booking} sale @param {Ticket} ticket */
function ticketCard(step, sale, ticket) {
  const code = el("img", { alt: `QR code for seat ${ticket.seat}` });
  blobUrl(step, `/v1/tickets/${encodeURIComponent(ticket.ticket_id)}/qr.svg`).then(
    (url) => (code.src = url),
    (error) => step.report(error),
  );
  return el(
    "li",
    { class: "card ticket" },
    code,
    el(
      "div",
      { class: "stack tight" },
      el("h2", {}, `Seat ${ticket.seat}`),
      el("p", { class: "muted" }, sale.items.find(({ seat }) => seat === ticket.seat)?.category),
      ticket.checked_in_at && el("p", {}, el("span", { class: "badge" }, "Checked in")),
    ),
  );
}

/** An image or a link cannot send the token, so the file is fetched first. @param {Step} step @param {string} path */
async function blobUrl(step, path) {
  const url = URL.createObjectURL(await step.api.blob(path));
  step.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}
