// The top of each step of a purchase: what is being booked, and how far the fan has come.

import { el } from "../dom.js";
import { dayAndTimeOf, dotted } from "./format.js";

/** @import { Show } from "./types.js" */

const STAGES = /** @type {const} */ (["Seats", "Payment", "Tickets"]);

/** @param {Show} show */
export function whenAndWhere(show) {
  return dotted(dayAndTimeOf(show), `${show.theatre.name}, ${show.theatre.city}`, show.screen_name, show.format);
}

/** @param {string} title @param {string} subtitle @param {typeof STAGES[number]} [stage] */
export function heading(title, subtitle, stage) {
  const stages = STAGES.map((name) => el("li", { "aria-current": name === stage && "step" }, name));
  return el(
    "div",
    { class: "row spread" },
    el("div", { class: "stack tight" }, el("h1", {}, title), el("p", { class: "muted" }, subtitle)),
    stage && el("ol", { class: "progress", "aria-label": "Steps" }, stages),
  );
}

/** The heading of a step whose title is not the movie's. @param {string} title @param {Show} show @param {typeof STAGES[number]} [stage] */
export function bookingHeading(title, show, stage) {
  return heading(title, dotted(show.movie.title, whenAndWhere(show)), stage);
}
