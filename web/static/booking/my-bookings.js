// The fan's bookings, newest first.

import { el } from "../dom.js";
import { dotted, money } from "./format.js";
import { whenAndWhere } from "./heading.js";
import { routes } from "./routes.js";

/** @import { Booking, Show } from "./types.js" */

const BADGES = {
  PENDING_PAYMENT: { label: "Waiting for payment", tone: "bad" },
  CONFIRMED: { label: "Confirmed", tone: "good" },
  EXPIRED: { label: "Ran out", tone: "" },
  RELEASED: { label: "Released", tone: "" },
  CANCELLED: { label: "Cancelled", tone: "" },
};

/** @param {import("./step.js").Step} step */
export async function myBookingsStep(step) {
  if (!step.api.token) return step.showSignIn();
  const query = new URLSearchParams({ limit: "20" });
  /** @type {Map<string, Promise<Show>>} */
  const shows = new Map();
  const list = el("ul", { class: "stack" });
  const more = el("button", { onclick: step.action(async () => (await addPage())[0]?.focus()) }, "Show older bookings");

  /** @param {Booking} booking */
  async function withShow(booking) {
    const show = shows.get(booking.show_id) ?? step.showDetails(booking.show_id);
    shows.set(booking.show_id, show);
    return bookingTile(booking, await show);
  }

  async function addPage() {
    shows.clear();
    /** @type {{items: Booking[], next_cursor?: string}} */
    const page = await step.api.call("GET", `/v1/bookings?${query}`);
    const tiles = await Promise.all(page.items.map(withShow));
    list.append(...tiles.map((tile) => el("li", {}, tile)));
    query.set("cursor", page.next_cursor ?? "");
    more.hidden = !page.next_cursor;
    return tiles;
  }

  const isEmpty = (await addPage()).length === 0;
  step.show(
    { href: routes.home, label: "Start" },
    el("h1", {}, "My bookings"),
    isEmpty ? el("p", { class: "notice" }, "You have no bookings yet.") : list,
    more,
  );
}

/** @param {Booking} booking @param {Show} show */
function bookingTile(booking, show) {
  const { label, tone } = BADGES[booking.status];
  return el(
    "a",
    { class: "card tile stack tight", href: routes.booking(booking.booking_id) },
    el("div", { class: "row spread" }, el("h2", {}, show.movie.title), el("span", { class: `badge ${tone}` }, label)),
    el("p", { class: "muted" }, whenAndWhere(show)),
    el("p", {}, dotted(booking.seats.join(", "), money(show, booking.amount), booking.reference)),
  );
}
