// A show's layout, indexed for drawing and look-up. A seat is its bit's number in the seat map.

import { areaOf, boxOf, hullOf, isNear } from "./geometry.js";
import { placeSeats } from "./placement.js";

/**
 * @typedef {object} LayoutRow
 * @property {string} label
 * @property {string} id_prefix
 * @property {number} first_seat
 * @property {string[]} numbers
 * @property {number[]} columns
 * @property {number[]} categories
 * @property {number[]} accessible
 * @property {number[]} [x]
 * @property {number[]} [y]
 * @typedef {{name: string, first_seat: number, seat_count: number, rows: LayoutRow[]}} LayoutSection
 * @typedef {{layout_version: number, categories: string[], sections: LayoutSection[]}} Layout
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {import("./geometry.js").Point} Point
 * @typedef {{label: string, prefix: string, numbers: string[], first: number, end: number, section: Section,
 *   box: Box}} Row
 * @typedef {{index: number, name: string, first: number, end: number, rows: Row[], box: Box, centre: Point,
 *   outline?: Point[]}} Section
 */

export class Plan {
  /** @type {Section[]} */
  sections = [];
  /** @type {Row[]} */
  rows = [];
  /** @type {Map<string, Row[]>} */
  #rowsByPrefix = new Map();
  #rowOfSeat;

  /** @param {Layout} layout */
  constructor(layout) {
    this.version = layout.layout_version;
    this.categories = layout.categories;
    this.size = layout.sections.reduce((sum, section) => sum + section.seat_count, 0);
    const { x, y, isDrawn } = placeSeats(layout.sections, this.size);
    /** Positions are in seat widths. */
    this.x = x;
    this.y = y;
    /** Whether the venue gave positions. */
    this.isDrawn = isDrawn;
    this.box = boxOf(this, 0, this.size);
    this.category = new Uint8Array(this.size);
    this.accessible = new Uint8Array(this.size);
    this.#rowOfSeat = new Uint32Array(this.size);
    for (const section of layout.sections) if (section.seat_count > 0) this.#addSection(section);
  }

  /** @param {LayoutSection} source */
  #addSection({ name, first_seat: first, seat_count: count, rows }) {
    const end = first + count;
    const mean = (/** @type {Float32Array} */ values) => values.subarray(first, end).reduce((a, b) => a + b) / count;
    const [box, centre] = [boxOf(this, first, end), { x: mean(this.x), y: mean(this.y) }];
    /** @type {Section} */
    const section = { index: this.sections.length, name, first, end, rows: [], box, centre };
    for (const row of rows) if (row.numbers.length > 0) this.#addRow(section, row);
    // The ends and quarters of each row are enough to bound it, even when it curves.
    const bounding = section.rows.flatMap((row) =>
      [0, 0.25, 0.5, 0.75, 1].map((share) => this.point(row.first + Math.round(share * (row.numbers.length - 1)))),
    );
    const hull = hullOf(bounding);
    // The hull of a ring or a horseshoe is mostly other things.
    if (areaOf(hull) < 4 * count) section.outline = hull;
    this.sections.push(section);
  }

  /**
   * @param {Section} section
   * @param {LayoutRow} source
   */
  #addRow(section, { label, id_prefix: prefix, first_seat: first, numbers, categories, accessible }) {
    const end = first + numbers.length;
    const row = { label, prefix, numbers, first, end, section, box: boxOf(this, first, end) };
    this.category.set(categories, first);
    for (const place of accessible) this.accessible[first + place] = 1;
    this.#rowOfSeat.fill(this.rows.length, first, end);
    this.#rowsByPrefix.set(prefix, [...(this.#rowsByPrefix.get(prefix) ?? []), row]);
    section.rows.push(row);
    this.rows.push(row);
  }

  /** @param {number} seat */
  row(seat) {
    return this.rows[this.#rowOfSeat[seat]];
  }

  /** @param {number} seat */
  number(seat) {
    const row = this.row(seat);
    return row.numbers[seat - row.first];
  }

  /** @param {number} seat */
  id(seat) {
    return this.row(seat).prefix + this.number(seat);
  }

  /** @param {number} seat */
  point(seat) {
    return { x: this.x[seat], y: this.y[seat] };
  }

  /**
   * The seats with these ids, leaving out unknown ones.
   * @param {string[]} ids
   */
  seats(ids) {
    return ids.map((id) => this.#find(id)).filter((seat) => seat !== undefined);
  }

  /**
   * Goes by row, which spares building a map of every id before the first frame.
   * @param {string} id
   */
  #find(id) {
    for (let cut = id.length - 1; cut >= 0; cut--) {
      for (const row of this.#rowsByPrefix.get(id.slice(0, cut)) ?? []) {
        const place = row.numbers.indexOf(id.slice(cut));
        if (place >= 0) return row.first + place;
      }
    }
    return undefined;
  }

  /**
   * @param {Point} point
   * @param {number} reach
   * @param {(seat: number) => boolean} [isWanted]
   */
  nearest(point, reach, isWanted) {
    let found;
    for (const row of this.rows) {
      if (!isNear(row.box, point, reach)) continue;
      for (let seat = row.first; seat < row.end; seat++) {
        const distance = Math.sqrt((this.x[seat] - point.x) ** 2 + (this.y[seat] - point.y) ** 2);
        if (distance < reach && (!isWanted || isWanted(seat))) [found, reach] = [seat, distance];
      }
    }
    return found;
  }
}
