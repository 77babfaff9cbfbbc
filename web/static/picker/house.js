// The state of every seat: what the server says, and what this fan has done.

import { formatMoney } from "../api.js";

export const [FREE, HELD, SOLD] = [0, 1, 2];

/**
 * @typedef {object} Summary
 * @property {"AVAILABLE" | "ALL_HELD" | "SOLD_OUT"} availability
 * @property {{name: string, price: number, available: number}[]} categories
 * @property {{available: number, held: number, sold: number, blocked: number}} counts
 * @typedef {Summary & {layout_version: number, held: string, sold: string}} Snapshot
 * @typedef {Summary & {available: string[], held: string[], sold: string[]}} Change
 * @typedef {{screen_id: string, status: string, format?: string | null, currency: string,
 *   currency_decimals: number, max_seats_per_booking: number}} Details
 * @typedef {"free" | "held" | "sold" | "chosen" | "lost"} Look
 */

export class House {
  /** @type {Set<number>} Picked, and not yet held. */
  chosen = new Set();
  /** @type {Set<number>} Held through this picker. */
  mine = new Set();
  /** @type {Set<number>} Picked, but someone else was faster. */
  lost = new Set();
  /** @type {Summary} */
  summary;

  /**
   * @param {import("./plan.js").Plan} plan
   * @param {Details} details
   * @param {Snapshot} snapshot
   */
  constructor(plan, details, snapshot) {
    this.plan = plan;
    this.details = details;
    this.summary = snapshot;
    this.marks = new Uint8Array(plan.size);
    this.freeInSection = plan.sections.map((section) => section.end - section.first);
    this.applySnapshot(snapshot);
  }

  /**
   * Answers with the seats that changed.
   * @param {Snapshot} snapshot
   */
  applySnapshot(snapshot) {
    this.summary = snapshot;
    const [held, sold] = [atob(snapshot.held), atob(snapshot.sold)];
    const changed = [];
    for (let seat = 0; seat < this.plan.size; seat++) {
      const bit = 0x80 >> (seat & 7);
      const mark = sold.charCodeAt(seat >> 3) & bit ? SOLD : held.charCodeAt(seat >> 3) & bit ? HELD : FREE;
      if (this.#mark(seat, mark)) changed.push(seat);
    }
    return changed;
  }

  /**
   * Answers with the seats that changed.
   * @param {Change} change
   */
  applyChange(change) {
    this.summary = change;
    return [change.available, change.held, change.sold].flatMap((ids, mark) =>
      this.plan.seats(ids).filter((seat) => this.#mark(seat, mark)),
    );
  }

  /**
   * @param {number} seat
   * @param {number} mark
   */
  #mark(seat, mark) {
    const before = this.marks[seat];
    if (before === mark) return false;
    this.marks[seat] = mark;
    this.freeInSection[this.plan.row(seat).section.index] += Number(mark === FREE) - Number(before === FREE);
    if (mark === FREE) {
      this.mine.delete(seat);
      this.lost.delete(seat);
    }
    return true;
  }

  /** @param {number} seat */
  isFree(seat) {
    return this.marks[seat] === FREE && !this.mine.has(seat) && !this.lost.has(seat);
  }

  /**
   * @param {number} seat
   * @returns {Look}
   */
  look(seat) {
    if (this.chosen.has(seat) || this.mine.has(seat)) return "chosen";
    if (this.lost.has(seat)) return "lost";
    return this.marks[seat] === FREE ? "free" : this.marks[seat] === HELD ? "held" : "sold";
  }

  /** @param {number} category */
  offer(category) {
    const name = this.plan.categories[category];
    return this.summary.categories.find((offer) => offer.name === name) ?? { name, price: 0, available: 0 };
  }

  /** @param {Iterable<number>} seats */
  price(seats) {
    return [...seats].reduce((sum, seat) => sum + this.offer(this.plan.category[seat]).price, 0);
  }

  /** @param {number} amount */
  money(amount) {
    return formatMoney(amount, this.details.currency, this.details.currency_decimals);
  }
}
