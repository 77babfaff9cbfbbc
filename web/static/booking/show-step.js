// One show: its waiting room if it has one, then its seats, and its waitlist.

import { el, fill } from "../dom.js";
import "../picker.js";
import { contactForm } from "./contact.js";
import { countdown } from "./countdown.js";
import { dateOf, dayAndTimeOf } from "./format.js";
import { heading, whenAndWhere } from "./heading.js";
import { SIGN_IN_CODES } from "./refusals.js";
import { routes } from "./routes.js";
import { WaitingRoom } from "./waiting-room.js";
import { Waitlist } from "./waitlist.js";

/** @import { Step } from "./step.js" */
/** @import { Booking, Show } from "./types.js" */
/** @import { Admission } from "./waiting-room.js" */

/** @param {Step} step @param {string} showId */
export async function showStep(step, showId) {
  const [show, holds] = await Promise.all([step.showDetails(showId), liveHolds(step, showId)]);
  const contact = contactForm(step.fan);
  const waitlist = new Waitlist(step, show, contact.value);
  const stage = el("div", { class: "stack" });
  const back = { href: routes.movie(show.theatre.city, show.movie.id, dateOf(show)), label: "Other times" };
  step.show(
    step.setting("show") === show.id ? undefined : back,
    heading(show.movie.title, whenAndWhere(show), "Seats"),
    saleNotice(show, step.api.now()),
    ...holds.map(holdNotice),
    !step.api.token && signInNotice(step),
    waitlist.element,
    stage,
  );
  if (show.status === "CANCELLED") return;
  waitlist.follow();

  const admission = show.waiting_room_id ? await new WaitingRoom(step, show.waiting_room_id, stage).admission() : undefined;
  if (step.signal.aborted) return;
  waitlist.admissionToken = admission?.token;
  const picker = seatPicker(step, show, waitlist, admission);
  const passContact = () => Object.assign(picker, { contact: contact.value() });
  contact.element.addEventListener("input", passContact);
  passContact();
  const turn = admission && turnNotice(step, admission);
  fill(stage, turn, Boolean(step.api.token) && contact.element, picker);
  turn?.focus();
}

/** @param {Step} step @param {Show} show @param {Waitlist} waitlist @param {Admission} [admission] */
function seatPicker(step, show, waitlist, admission) {
  const picker = el("hotseat-picker", {
    show: show.id,
    base: step.api.base,
    token: step.api.token || undefined,
    "admission-token": admission?.token,
    "onhotseat-hold": ({ detail }) => step.go(routes.booking(detail.booking_id)),
    "onhotseat-availability": ({ detail }) => {
      if (detail.counts.available < show.max_seats_per_booking) waitlist.suggest();
    },
    "onhotseat-error": ({ detail }) => {
      if (SIGN_IN_CODES.includes(detail.code)) step.askForToken();
      if (detail.code === "NOT_ENOUGH_SEATS") waitlist.suggest();
      if (detail.code === "ADMISSION_REQUIRED") step.reopen();
    },
  });
  step.addEventListener("token", () => picker.setAttribute("token", step.api.token ?? ""));
  return picker;
}

/** The way back for a fan who left the checkout. @param {Step} step @param {string} showId @returns {Promise<Booking[]>} */
async function liveHolds(step, showId) {
  if (!step.api.token) return [];
  const query = new URLSearchParams({ show_id: showId, status: "PENDING_PAYMENT" });
  try {
    return (await step.api.call("GET", `/v1/bookings?${query}`)).items;
  } catch (error) {
    // The seats are worth showing even so.
    step.report(error);
    return [];
  }
}

/** @param {Booking} hold */
function holdNotice(hold) {
  return el(
    "p",
    { class: "notice row spread" },
    `You are holding ${hold.seats.join(", ")}.`,
    el("a", { class: "button primary", href: routes.booking(hold.booking_id) }, "Go to checkout"),
  );
}

/** @param {Step} step */
function signInNotice(step) {
  step.askForToken();
  return el("div", { class: "notice row spread" }, "Sign in to book seats.", el("slot", { name: "sign-in" }));
}

/** @param {Step} step @param {Admission} admission */
function turnNotice(step, admission) {
  const timer = countdown(step, admission.msLeft, (seconds) => {
    // A little after the end, so that the server is sure to agree.
    if (seconds === 0) setTimeout(() => step.signal.aborted || step.reopen(), 2000);
  });
  return el("p", { class: "notice good", tabindex: -1 }, "It's your turn. Time left to choose seats: ", timer);
}

/** @param {Show} show @param {number} now */
function saleNotice(show, now) {
  let text;
  if (show.status === "CANCELLED") text = "This show has been cancelled.";
  else if (show.sales_open_at && now < Date.parse(show.sales_open_at)) {
    text = `Sales open ${dayAndTimeOf(show, show.sales_open_at)}.`;
  } else if (show.status === "SCHEDULED") text = "This show is not on sale yet.";
  else if (show.status === "CLOSED" || now >= Date.parse(show.sales_close_at ?? show.starts_at)) text = "Sales have closed.";
  return text && el("p", { class: "notice" }, text);
}
