// Draws a frame: sections from afar, dots nearer, and seats close up. Only rows in view are visited.

import { grow, overlaps } from "./geometry.js";
import { drawGlyph } from "./glyphs.js";
import { Heatmap } from "./heatmap.js";
import { FREE } from "./house.js";
import { Labels } from "./labels.js";
import { drawStage } from "./scenery.js";

/** The least scale at which each is drawn. */
const SCALE_FOR = { dots: 4.5, seats: 9, numbers: 19 };
/** A venue this small is cheap to draw seat by seat at any scale. */
const FEW_SEATS = 3000;
const SEAT_SIZE = 0.9;

/** @typedef {import("./plan.js").Row} Row */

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
  #labels;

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
    this.#labels = new Labels(this.#pen, house, camera, palette);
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
      if (camera.view.scale >= SCALE_FOR.seats) this.#labels.drawRows(rows);
      if (plan.sections.length > 1 && this.#stage.kind !== "pitch") this.#labels.drawHeadings(sections);
    } else {
      if (this.showsSections) this.#drawSections(pointed);
      else this.#drawDots(rows, ratio);
      this.#labels.drawSections(sections, !this.showsSections);
      for (const seat of [...this.#house.chosen, ...this.#house.mine]) this.#drawPin(seat);
    }
    if (pointed !== undefined && !this.showsSections) this.#drawRing(pointed);
  }

  /** @param {number} [pointed] */
  #drawSections(pointed) {
    const [pen, { scale }] = [this.#pen, this.#camera.view];
    const origin = this.#camera.toScreen({ x: 0, y: 0 });
    pen.save();
    pen.transform(scale, 0, 0, scale, origin.x, origin.y);
    this.#heatmap ??= new Heatmap(this.#house, this.#palette);
    pen.globalAlpha = 0.62;
    this.#heatmap.draw(pen);
    pen.globalAlpha = 1;
    const outline = pointed === undefined ? undefined : this.#house.plan.row(pointed).section.outline;
    if (outline) {
      pen.beginPath();
      for (const { x, y } of outline) pen.lineTo(x, y);
      pen.closePath();
      Object.assign(pen, { strokeStyle: this.#palette.text, lineWidth: 2 / scale }).stroke();
    }
    pen.restore();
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
    pen.font = `500 ${Math.round(scale * 0.4 * ratio)}px ${this.#palette.fontFamily}`;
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
}
