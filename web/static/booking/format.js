// Times, sums and counts as a fan reads them. A show's times are always its theatre's.

import { formatMoney } from "../api.js";

/** @typedef {import("./types.js").ListedShow} ListedShow */

/** @param {ListedShow} show @param {Intl.DateTimeFormatOptions} options @param {string} [moment] */
function atTheatre(show, options, moment = show.starts_at) {
  return new Date(moment).toLocaleString(undefined, { ...options, timeZone: show.theatre.timezone });
}

const DAY = /** @type {const} */ ({ weekday: "short", day: "numeric", month: "short" });
const TIME = /** @type {const} */ ({ hour: "numeric", minute: "2-digit" });

/** @param {ListedShow} show */
export const dayOf = (show) => atTheatre(show, DAY);

/** @param {ListedShow} show */
export const timeOf = (show) => atTheatre(show, TIME);

/** @param {ListedShow} show @param {string} [moment] by default its start */
export const dayAndTimeOf = (show, moment) => atTheatre(show, { ...DAY, ...TIME }, moment);

/** Such as 2031-03-07. @param {ListedShow} show */
export function dateOf(show) {
  // Swedish dates are ISO 8601.
  return new Date(show.starts_at).toLocaleDateString("sv", { timeZone: show.theatre.timezone });
}

/** @param {ListedShow} show @param {number} amount */
export const money = (show, amount) => formatMoney(amount, show.currency, show.currency_decimals);

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @param {...(string | false | null | undefined)} facts */
export const dotted = (...facts) => facts.filter(Boolean).join(" · ");

/** @param {number} minutes */
export function runningTime(minutes) {
  const parts = [minutes >= 60 && `${Math.floor(minutes / 60)}h`, minutes % 60 && `${minutes % 60}m`];
  return parts.filter(Boolean).join("\u00a0");
}

/** Such as 7:05, or 1:07:05. @param {number} seconds */
export function clockFace(seconds) {
  const pad = (/** @type {number} */ part) => String(part).padStart(2, "0");
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(seconds % 60)}`;
}

/** @param {number} seconds */
export function roughWait(seconds) {
  if (seconds < 60) return "less than a minute";
  if (seconds < 90 * 60) return `about ${plural(Math.round(seconds / 60), "minute")}`;
  if (seconds < 48 * 3600) return `about ${plural(Math.round(seconds / 3600), "hour")}`;
  return `about ${plural(Math.round(seconds / 86_400), "day")}`;
}
