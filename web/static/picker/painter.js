// Draws a frame: sections from afar, dots nearer, and seats close up. Only rows in view are visited.

import { areaOf, centreOf, clamp, grow, heightOf, isNear, overlaps, widthOf } from "./geometry.js";
import { drawGlyph } from "./glyphs.js";
import { Heatmap } from "./heatmap.js";
import { FREE } from "./house.js";
import { drawStage } from "./scenery.js";
import { seatsLeft } from "./wording.js";

/** The least scale at which each is drawn. */
export const SCALE_FOR = { dots: 4.5, seats: 9, numbers: 19 };
/** A venue this small is cheap to draw seat by seat at any scale. */
const FEW_SEATS = 3000;
const SEAT_SIZE = 0.9;

/** @typedef {import("./plan.js").Row} Row */
/** @typedef {import("./plan.js").Section} Section */
/** @typedef {import("./geometry.js").Point} Point */

export class Painter {
  #pen;
  #house;
  #stage;
  #camera;
  #palette;
  /** @type {Heatmap | undefined} */
  #heatmap;
  /** @type {Map<string, HTMLCanvasElement>} */
  #glyphs = new Map();
  #glyphSize = 0;
  /** @type {Map<Row | Section, Point[]>} */
  #labelSpots = new Map();
  /** @type {Map<Section, Path2D>} */
  #outlines = new Map();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./house.js").House} house
   * @param {import("./stage.js").Stage} stage
   * @param {import("./camera.js").Camera} camera
   * @param {import("./palette.js").Palette} palette
   */
  constructor(canvas, house, stage, camera, palette) {
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#house = house;
    this.#stage = stage;
    this.#camera = camera;
    this.#palette = palette;
    for (const section of house.plan.sections) {
      // The hull of a ring or a horseshoe is mostly other things.
      if (section.outline.length < 3 || areaOf(section.outline) > 4 * (section.end - section.first)) continue;
      this.#outlines.set(section, new Path2D(`M${section.outline.map(({ x, y }) => `${x} ${y}`).join("L")}z`));
    }
  }

  get showsSections() {
    return this.#camera.view.scale < SCALE_FOR.dots && this.#house.plan.size > FEW_SEATS;
  }

  /** @param {number[]} seats */
  seatsChanged(seats) {
    for (const seat of seats) this.#heatmap?.update(seat);
  }

  /** @param {number} [pointed] the seat under the pointer or the keyboard's cursor */
  paint(pointed) {
    const [pen, camera, { plan }] = [this.#pen, this.#camera, this.#house];
    const ratio = pen.canvas.width / camera.width;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, camera.width, camera.height + 1);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    drawStage(pen, this.#stage, camera, this.#palette);
    const visible = grow(camera.visible, 2);
    const sections = plan.sections.filter((section) => overlaps(section.box, visible));
    const rows = sections.flatMap((section) => section.rows.filter((row) => overlaps(row.box, visible)));
    if (camera.view.scale >= SCALE_FOR.seats || plan.size <= FEW_SEATS) {
      this.#drawSeats(rows, ratio);
      if (camera.view.scale >= SCALE_FOR.seats) this.#drawRowLabels(rows);
      if (plan.sections.length > 1) this.#drawHeadings(sections);
    } else {
      if (this.showsSections) this.#drawSections(sections, pointed);
      else this.#drawDots(rows, ratio);
      this.#drawSectionLabels(sections);
      for (const seat of [...this.#house.chosen, ...this.#house.mine]) this.#drawPin(seat);
    }
    if (pointed !== undefined && !this.showsSections) this.#drawRing(pointed);
  }

  /**
   * @param {Section[]} sections
   * @param {number} [pointed]
   */
  #drawSections(sections, pointed) {
    const [pen, { scale }] = [this.#pen, this.#camera.view];
    const origin = this.#camera.toScreen({ x: 0, y: 0 });
    pen.save();
    pen.transform(scale, 0, 0, scale, origin.x, origin.y);
    this.#heatmap ??= new Heatmap(this.#house, this.#palette);
    pen.globalAlpha = 0.62;
    this.#heatmap.draw(pen);
    pen.globalAlpha = 1;
    const section = sections.find(({ first, end }) => pointed !== undefined && pointed >= first && pointed < end);
    const outline = section && this.#outlines.get(section);
    if (outline) Object.assign(pen, { strokeStyle: this.#palette.text, lineWidth: 2 / scale }).stroke(outline);
    pen.restore();
  }

  /** @param {Section[]} sections */
  #drawSectionLabels(sections) {
    const [pen, palette, { scale }] = [this.#pen, this.#palette, this.#camera.view];
    /** @type {import("./geometry.js").Box[]} */
    const used = [];
    const fontSize = Math.round(clamp(scale * 6, 9, 14));
    this.#setFont(fontSize, 650);
    for (const section of sections) {
      const middleRow = section.rows[section.rows.length >> 1];
      const spot = this.#outlines.has(section) ? section.centre : this.#house.plan.point(middleRow.first);
      const { x, y } = this.#camera.toScreen(spot);
      const free = this.#house.freeInSection[section.index];
      const room = Math.min(widthOf(section.box), heightOf(section.box)) * scale;
      const lines = room > 64 ? [section.name, seatsLeft(free)] : [section.name];
      const width = Math.max(...lines.map((line) => pen.measureText(line).width));
      const height = lines.length * (fontSize + 2);
      const box = grow({ left: x, right: x, top: y, bottom: y }, width / 2 + 2, height / 2);
      if (used.some((other) => overlaps(other, box))) continue;
      used.push(box);
      if (!this.showsSections) {
        pen.beginPath();
        pen.roundRect(box.left - 4, box.top - 4, widthOf(box) + 8, height + 8, 6);
        Object.assign(pen, { fillStyle: palette.surface }).fill();
      }
      pen.fillStyle = free > 0 ? palette.text : palette.muted;
      lines.forEach((line, index) => pen.fillText(line, x, box.top + (index + 0.5) * (fontSize + 2)));
      if (free === 0 && lines.length === 1) pen.fillRect(box.left, y - 1, widthOf(box), 1);
    }
  }

  /**
   * @param {Row[]} rows
   * @param {number} ratio
   */
  #drawDots(rows, ratio) {
    const [pen, { plan, marks }] = [this.#pen, this.#house];
    /** @type {number[][]} Grouped, since changing colour costs more than a dot does. Taken seats are last. */
    const groups = Array.from({ length: plan.categories.length + 1 }, () => []);
    this.#eachVisible(rows, ratio, (seat, x, y) => {
      groups[marks[seat] === FREE ? plan.category[seat] : plan.categories.length].push(x, y);
    });
    pen.save();
    pen.resetTransform();
    groups.forEach((spots, category) => {
      const isTaken = category === plan.categories.length;
      const side = Math.round(this.#camera.view.scale * ratio * (isTaken ? 0.45 : 0.66));
      pen.fillStyle = isTaken ? this.#palette.taken : this.#palette.category(category);
      for (let at = 0; at < spots.length; at += 2) {
        pen.fillRect(Math.round(spots[at] - side / 2), Math.round(spots[at + 1] - side / 2), side, side);
      }
    });
    pen.restore();
  }

  /**
   * @param {Row[]} rows
   * @param {number} ratio
   */
  #drawSeats(rows, ratio) {
    const [pen, house, { scale }] = [this.#pen, this.#house, this.#camera.view];
    const size = Math.max(Math.round(scale * SEAT_SIZE * ratio), 2);
    if (size !== this.#glyphSize) this.#glyphs.clear();
    this.#glyphSize = size;
    pen.save();
    // Whole device pixels keep a glyph sharp, and make it a plain copy.
    pen.resetTransform();
    pen.fillStyle = this.#palette.text;
    this.#setFont(Math.round(scale * 0.38 * ratio), 500);
    this.#eachVisible(rows, ratio, (seat, x, y) => {
      const [look, accessible] = [house.look(seat), house.plan.accessible[seat] === 1];
      const glyph = this.#glyph({ look, category: house.plan.category[seat], accessible });
      const [left, top] = [Math.round(x - size / 2), Math.round(y - size / 2)];
      pen.drawImage(glyph, left, top);
      if (scale < SCALE_FOR.numbers || look !== "free" || accessible) return;
      pen.fillText(house.plan.number(seat), left + size / 2, top + size * 0.52, size * 0.72);
    });
    pen.restore();
  }

  /** @param {import("./glyphs.js").Glyph} glyph */
  #glyph(glyph) {
    const key = `${glyph.look} ${glyph.category} ${glyph.accessible}`;
    let picture = this.#glyphs.get(key);
    if (!picture) this.#glyphs.set(key, (picture = drawGlyph(glyph, this.#glyphSize, this.#palette)));
    return picture;
  }

  /**
   * @param {Row[]} rows
   * @param {number} ratio
   * @param {(seat: number, x: number, y: number) => void} visit given device pixels
   */
  #eachVisible(rows, ratio, visit) {
    const [{ x, y }, visible] = [this.#house.plan, this.#camera.visible];
    const [{ left, top, right, bottom }, scale] = [grow(visible, 0.5), this.#camera.view.scale * ratio];
    for (const row of rows) {
      for (let seat = row.first; seat < row.end; seat++) {
        if (x[seat] < left || x[seat] > right || y[seat] < top || y[seat] > bottom) continue;
        visit(seat, (x[seat] - visible.left) * scale, (y[seat] - visible.top) * scale);
      }
    }
  }

  /** @param {Row[]} rows */
  #drawRowLabels(rows) {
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
  #drawHeadings(sections) {
    if (this.#stage.kind === "pitch") return;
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

  /** @param {number} seat */
  #drawPin(seat) {
    const { x, y } = this.#camera.toScreen(this.#house.plan.point(seat));
    this.#pen.beginPath();
    this.#pen.arc(x, y, 5, 0, 2 * Math.PI);
    Object.assign(this.#pen, { fillStyle: this.#palette.accent, strokeStyle: this.#palette.surface, lineWidth: 2 });
    this.#pen.fill();
    this.#pen.stroke();
  }

  /** @param {number} seat */
  #drawRing(seat) {
    const { x, y } = this.#camera.toScreen(this.#house.plan.point(seat));
    const half = this.#camera.view.scale * 0.48 + 1.5;
    this.#pen.beginPath();
    this.#pen.roundRect(x - half, y - half, 2 * half, 2 * half, half / 2);
    Object.assign(this.#pen, { strokeStyle: this.#palette.text, lineWidth: 2 }).stroke();
  }

  /**
   * @param {number} size
   * @param {number} weight
   */
  #setFont(size, weight) {
    this.#pen.font = `${weight} ${size}px ${this.#palette.fontFamily}`;
  }
}
