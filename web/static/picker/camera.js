// Which part of the plan is in view. `scale` is CSS pixels for each seat width.

import { centreOf, clamp, heightOf, widthOf } from "./geometry.js";

/** @typedef {import("./geometry.js").Point} Point */
/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {Point & {scale: number}} View */

const LARGEST_SCALE = 56;
const LARGEST_FIT = 40;
const MARGIN_PX = 10;
const GLIDE_MS = 280;

export class Camera {
  width = 0;
  height = 0;
  /** @type {View} */
  view = { x: 0, y: 0, scale: 1 };
  /** @type {{from: View, to: View, startedAt: number} | undefined} */
  #glide;
  #bounds;

  /** @param {Box} bounds */
  constructor(bounds) {
    this.#bounds = bounds;
  }

  /** Where the view will come to rest. */
  get target() {
    return this.#glide?.to ?? this.view;
  }

  get whole() {
    return this.fitting(this.#bounds);
  }

  get isZoomedIn() {
    return this.target.scale > this.whole.scale * 1.01;
  }

  get canZoomIn() {
    return this.target.scale < LARGEST_SCALE;
  }

  /** @returns {Box} */
  get visible() {
    const [from, to] = [this.toPlan({ x: 0, y: 0 }), this.toPlan({ x: this.width, y: this.height })];
    return { left: from.x, top: from.y, right: to.x, bottom: to.y };
  }

  /** @param {Box} box */
  fitting(box) {
    const room = (/** @type {number} */ length) => Math.max(length - 2 * MARGIN_PX, 1);
    const scale = Math.min(room(this.width) / widthOf(box), room(this.height) / heightOf(box), LARGEST_FIT);
    return { ...centreOf(box), scale };
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    const kept = this.width > 0 && this.isZoomedIn ? this.target : undefined;
    [this.width, this.height] = [width, height];
    this.jump(kept ?? this.whole);
  }

  /** @param {Point} point */
  toPlan({ x, y }) {
    const { view } = this;
    return { x: view.x + (x - this.width / 2) / view.scale, y: view.y + (y - this.height / 2) / view.scale };
  }

  /** @param {Point} point */
  toScreen({ x, y }, view = this.view) {
    return { x: (x - view.x) * view.scale + this.width / 2, y: (y - view.y) * view.scale + this.height / 2 };
  }

  /** @param {View} view */
  jump(view) {
    this.#glide = undefined;
    this.view = this.#confine(view);
  }

  /** @param {View} view */
  glide(view) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jump(view);
    this.#glide = { from: this.view, to: this.#confine(view), startedAt: performance.now() };
  }

  /**
   * Zooms while keeping what was under `from` under `to`, as fingers expect.
   * @param {Point} from
   * @param {Point} to
   * @param {number} factor
   */
  drag(from, to, factor) {
    const held = this.toPlan(from);
    const scale = clamp(this.view.scale * factor, this.whole.scale, LARGEST_SCALE);
    this.jump({ x: held.x - (to.x - this.width / 2) / scale, y: held.y - (to.y - this.height / 2) / scale, scale });
  }

  /** Moves a glide on, and says whether there is more to come. */
  advance() {
    if (!this.#glide) return false;
    const { from, to, startedAt } = this.#glide;
    const eased = 1 - (1 - Math.min((performance.now() - startedAt) / GLIDE_MS, 1)) ** 3;
    const mix = (/** @type {number} */ a, /** @type {number} */ b) => a + (b - a) * eased;
    // Mixing the span in view, not the scale, moves every point in a straight line.
    this.view = { x: mix(from.x, to.x), y: mix(from.y, to.y), scale: 1 / mix(1 / from.scale, 1 / to.scale) };
    if (eased === 1) this.jump(to);
    return eased < 1;
  }

  /** @param {View} view */
  #confine(view) {
    const scale = clamp(view.scale, this.whole.scale, LARGEST_SCALE);
    const centre = centreOf(this.#bounds);
    const playX = Math.max(widthOf(this.#bounds) / 2 - (this.width / 2 - MARGIN_PX) / scale, 0);
    const playY = Math.max(heightOf(this.#bounds) / 2 - (this.height / 2 - MARGIN_PX) / scale, 0);
    const x = clamp(view.x, centre.x - playX, centre.x + playX);
    return { x, y: clamp(view.y, centre.y - playY, centre.y + playY), scale };
  }
}
