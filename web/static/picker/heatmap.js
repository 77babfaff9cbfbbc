// The whole house as one small picture, so that a frame of the overview costs the same for any number of seats.

import { el } from "../dom.js";
import { grow, heightOf, widthOf } from "./geometry.js";
import { FREE } from "./house.js";

const LONGEST_SIDE_PX = 1400;
const FINEST = 2;
/** Wider than a seat, so that rows merge into a block and make no moiré. */
const CELL = 2;

export class Heatmap {
  #house;
  #canvas;
  #image;
  #pixels;
  #resolution;
  #free;
  #taken;
  #isStale = true;

  /**
   * @param {import("./house.js").House} house
   * @param {import("./palette.js").Palette} palette
   */
  constructor(house, palette) {
    this.#house = house;
    this.box = grow(house.plan.box, CELL);
    this.#resolution = Math.min(LONGEST_SIDE_PX / Math.max(widthOf(this.box), heightOf(this.box)), FINEST);
    const [width, height] = [widthOf, heightOf].map((side) => Math.ceil(side(this.box) * this.#resolution) + 1);
    this.#canvas = el("canvas", { width, height });
    this.#image = new ImageData(width, height);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
    const [taken, ...free] = pixelsOf([palette.taken, ...house.plan.categories.map((_, at) => palette.category(at))]);
    this.#taken = taken;
    this.#free = free;
    for (let seat = 0; seat < house.plan.size; seat++) this.update(seat);
  }

  /** @param {number} seat */
  update(seat) {
    const { plan, marks } = this.#house;
    const pixel = marks[seat] === FREE ? this.#free[plan.category[seat]] : this.#taken;
    const side = Math.ceil(CELL * this.#resolution);
    const left = Math.round((plan.x[seat] - this.box.left) * this.#resolution - side / 2);
    const top = Math.round((plan.y[seat] - this.box.top) * this.#resolution - side / 2);
    const stride = this.#image.width;
    for (let y = top; y < top + side; y++) {
      for (let x = left; x < left + side; x++) this.#pixels[y * stride + x] = pixel;
    }
    this.#isStale = true;
  }

  /** @param {CanvasRenderingContext2D} pen set to the plan's coordinates */
  draw(pen) {
    if (this.#isStale) this.#canvas.getContext("2d")?.putImageData(this.#image, 0, 0);
    this.#isStale = false;
    const { width, height } = this.#canvas;
    pen.drawImage(this.#canvas, this.box.left, this.box.top, width / this.#resolution, height / this.#resolution);
  }
}

/** @param {string[]} colours */
function pixelsOf(colours) {
  const canvas = el("canvas", { width: colours.length, height: 1 });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  colours.forEach((colour, x) => Object.assign(pen, { fillStyle: colour }).fillRect(x, 0, 1, 1));
  return new Uint32Array(pen.getImageData(0, 0, colours.length, 1).data.buffer);
}
