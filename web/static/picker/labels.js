// Writes the names of sections and rows on the map, where they cover nothing.

import { centreOf, clamp, grow, heightOf, isNear, overlaps, widthOf } from "./geometry.js";
import { seatsLeft } from "./wording.js";

/** @typedef {import("./plan.js").Row} Row */
/** @typedef {import("./plan.js").Section} Section */
/** @typedef {import("./geometry.js").Point} Point */

/** How wide a section must be on screen to carry each. */
const ROOM_PX = { count: 48, fullName: 90 };

export class Labels {
  #pen;
  #house;
  #camera;
  #palette;
  #sharedWord;
  /** @type {Map<Row | Section, Point[]>} */
  #labelSpots = new Map();

  /**
   * @param {CanvasRenderingContext2D} pen set to CSS pixels
   * @param {import("./house.js").House} house
   * @param {import("./camera.js").Camera} camera
   * @param {import("./palette.js").Palette} palette
   */
  constructor(pen, house, camera, palette) {
    this.#pen = pen;
    this.#house = house;
    this.#camera = camera;
    this.#palette = palette;
    // "Block 101" and "Block 102" lose nothing as "101" and "102".
    const { sections } = house.plan;
    const word = sections[0].name.match(/^\S+ /)?.[0] ?? "";
    this.#sharedWord = sections.every(({ name }) => name.startsWith(word)) ? word : "";
  }

  /**
   * @param {Section[]} sections
   * @param {boolean} isOverSeats if so, each name gets a plate to stand on
   */
  drawSections(sections, isOverSeats) {
    const [pen, palette, { plan }, { scale }] = [this.#pen, this.#palette, this.#house, this.#camera.view];
    // One size for all, since a count on some sections and not on others looks like a fault.
    const room = Math.sqrt((2 * plan.size) / plan.sections.length) * scale;
    const fontSize = Math.round(clamp(room / 5.5, 9, 14));
    const lineHeight = fontSize + 3;
    /** @type {import("./geometry.js").Box[]} */
    const used = [];
    for (const section of sections) {
      const middleRow = section.rows[section.rows.length >> 1];
      const { x, y } = this.#camera.toScreen(section.outline ? section.centre : plan.point(middleRow.first));
      const free = this.#house.freeInSection[section.index];
      const name = section.name.slice(room < ROOM_PX.fullName ? this.#sharedWord.length : 0);
      const count = room < ROOM_PX.count ? "" : seatsLeft(free);
      this.#setFont(fontSize + 1, 700);
      const width = Math.max(pen.measureText(name).width, count.length * fontSize * 0.46);
      const box = grow({ left: x, right: x, top: y, bottom: y }, width / 2, count ? lineHeight : lineHeight / 2);
      if (used.some((other) => overlaps(other, box))) continue;
      used.push(box);
      if (isOverSeats) {
        pen.beginPath();
        pen.roundRect(box.left - 8, box.top - 4, width + 16, heightOf(box) + 8, 8);
        Object.assign(pen, { fillStyle: palette.surface }).fill();
      }
      pen.fillStyle = free > 0 ? palette.text : palette.muted;
      pen.fillText(name, x, box.top + lineHeight / 2);
      if (free === 0 && !count) pen.fillRect(box.left, y - 1, width, 1);
      this.#setFont(fontSize, 400);
      pen.fillText(count, x, y + lineHeight / 2);
    }
  }

  /** @param {Row[]} rows */
  drawRows(rows) {
    const { scale } = this.#camera.view;
    this.#setFont(Math.round(clamp(scale * 0.42, 8, 14)), 600);
    this.#pen.fillStyle = this.#palette.muted;
    for (const row of rows) {
      for (const spot of this.#clearSpots(row, () => this.#rowEnds(row))) {
        const { x, y } = this.#camera.toScreen(spot);
        this.#pen.fillText(row.label, x, y, scale * 1.3);
      }
    }
  }

  /**
   * Just beyond each end of a row, or the middle of a round table.
   * @param {Row} row
   */
  #rowEnds({ first, end, box }) {
    const { plan } = this.#house;
    const last = end - 1;
    if (first === last) return [{ x: plan.x[first] - 1.1, y: plan.y[first] }];
    const gap = Math.hypot(plan.x[first] - plan.x[last], plan.y[first] - plan.y[last]);
    if (last - first > 2 && gap < 0.8 * Math.max(widthOf(box), heightOf(box))) return [centreOf(box)];
    /** @type {(seat: Point, inner: Point) => Point} */
    const beyond = (seat, inner) => {
      const step = 1.1 / (Math.hypot(seat.x - inner.x, seat.y - inner.y) || 1);
      return { x: seat.x + (seat.x - inner.x) * step, y: seat.y + (seat.y - inner.y) * step };
    };
    return [beyond(plan.point(first), plan.point(first + 1)), beyond(plan.point(last), plan.point(last - 1))];
  }

  /** @param {Section[]} sections */
  drawHeadings(sections) {
    const { scale } = this.#camera.view;
    this.#setFont(Math.round(clamp(scale * 0.45, 9, 14)), 600);
    this.#pen.fillStyle = this.#palette.muted;
    for (const section of sections) {
      const above = { x: centreOf(section.box).x, y: section.box.top - 1.15 };
      for (const spot of this.#clearSpots(section, () => [above])) {
        const { x, y } = this.#camera.toScreen(spot);
        this.#pen.fillText(section.name, x, y, (widthOf(section.box) + 3) * scale);
      }
    }
  }

  /**
   * Those of a label's places that cover no seat and no other label.
   * @param {Row | Section} owner
   * @param {() => Point[]} candidates
   */
  #clearSpots(owner, candidates) {
    let spots = this.#labelSpots.get(owner);
    if (!spots) {
      const { plan } = this.#house;
      const isLabelled = (/** @type {Point} */ spot) =>
        [...this.#labelSpots].some(
          ([other, taken]) =>
            isNear(other.box, spot, 2) && taken.some(({ x, y }) => Math.hypot(x - spot.x, y - spot.y) < 0.8),
        );
      spots = candidates().filter((spot) => plan.nearest(spot, 0.8) === undefined && !isLabelled(spot));
      this.#labelSpots.set(owner, spots);
    }
    return spots;
  }

  /**
   * @param {number} size
   * @param {number} weight
   */
  #setFont(size, weight) {
    this.#pen.font = `${weight} ${size}px ${this.#palette.fontFamily}`;
  }
}
