// What the picker says about seats and refusals.

/** @typedef {import("./house.js").House} House */

const STATES = { free: "available", held: "on hold", sold: "taken", chosen: "selected", lost: "just taken" };

/** @type {Record<string, string>} The API's own messages are written for developers. */
const REFUSALS = {
  NOT_ENOUGH_SEATS: "No free seats fit that. Try fewer seats or another category.",
  NOT_ON_SALE: "This show is not on sale now.",
  NOT_FOUND: "This show cannot be found.",
  SEAT_LIMIT_REACHED: "That would take you over the limit of seats for one person.",
  ADMISSION_REQUIRED: "You need a turn from the waiting room to hold seats.",
  UNAUTHENTICATED: "Sign in to hold seats.",
  TOKEN_EXPIRED: "Your sign-in has run out. Sign in again to hold seats.",
  RATE_LIMITED: "Too many tries, or the same seats held too often. Wait a little or choose other seats.",
  UNAVAILABLE: "Booking is busy right now. Please try again.",
};

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(free: number) => string} */
export const seatsLeft = (free) => (free > 0 ? `${free.toLocaleString()} left` : "none left");

/** @type {(ids: string[]) => string} */
export const justTaken = (ids) => `Someone else has just taken ${ids.join(", ")}.`;

/** @param {import("../api.js").ApiError} error */
export function explain({ code, message, body }) {
  if (code === "LEAVES_ORPHAN") return `That would leave ${body.seats.join(", ")} empty with no free neighbour.`;
  if (code !== "SEATS_UNAVAILABLE") return REFUSALS[code] ?? message;
  return body.your_booking_id ? "Some of those seats are in another booking of yours." : justTaken(body.seats);
}

/**
 * @param {House} house
 * @param {number} seat
 */
export function seatPlace({ plan }, seat) {
  const { label, section } = plan.row(seat);
  const parts = [plan.sections.length > 1 && section.name, label && `Row ${label}`, `Seat ${plan.number(seat)}`];
  return parts.filter(Boolean).join(", ");
}

/**
 * @param {House} house
 * @param {number} seat
 */
export function seatOffer(house, seat) {
  const { name, price } = house.offer(house.plan.category[seat]);
  return `${name}, ${house.money(price)}`;
}

/**
 * @param {House} house
 * @param {number} seat
 */
export function seatFacts(house, seat) {
  const state = house.mine.has(seat) ? "yours" : STATES[house.look(seat)];
  return [seatOffer(house, seat), house.plan.accessible[seat] && "accessible", state].filter(Boolean).join(", ");
}

/** @param {House} house */
export function saleNote({ details, summary }) {
  if (details.status !== "OPEN") return REFUSALS.NOT_ON_SALE;
  if (summary.availability === "ALL_HELD") return "Every remaining seat is on hold. Some may come back shortly.";
  return summary.availability === "SOLD_OUT" ? "This show is sold out." : "";
}
