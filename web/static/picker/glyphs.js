// The picture of one seat. Each category has its own shape and each state its own mark, so none rests on colour.

import { el } from "../dom.js";

/** @typedef {{look: import("./house.js").Look, category: number, accessible: boolean}} Glyph */

/** All paths are in a square of 24. Six shapes and seven colours give 42 pairs. */
const SHAPES = [
  "M7 2h10a5 5 0 0 1 5 5v10a5 5 0 0 1-5 5H7a5 5 0 0 1-5-5V7a5 5 0 0 1 5-5z",
  "M12 1.5a10.5 10.5 0 1 0 0 21a10.5 10.5 0 0 0 0-21z",
  "M2 2.5h20V15l-10 7.5L2 15z",
  "M6.5 2.5h11L23 12l-5.5 9.5h-11L1 12z",
  "M2 22V12a10 10 0 0 1 20 0v10z",
  "M12 1L23 12L12 23L1 12z",
].map((path) => new Path2D(path));
const TICK = new Path2D("M7 12.3l3.5 3.5L17 8.5");
const CROSS = new Path2D("M8.5 8.5l7 7m0-7l-7 7");
const CLOCK = new Path2D("M12 5.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M12 8.5V12l2.5 1.5");
const WHEELCHAIR = new Path2D("M11 5.3v.6M11 8.5V13h4l2 4.5M11 10.3h3.5M8.6 11.3a3.9 3.9 0 1 0 5.3 4.7");

/**
 * @param {Glyph} glyph
 * @param {number} size in device pixels
 * @param {import("./palette.js").Palette} palette
 */
export function drawGlyph({ look, category, accessible }, size, palette) {
  const canvas = el("canvas", { width: size, height: size, "aria-hidden": "true" });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(size / 24, size / 24);
  pen.lineCap = pen.lineJoin = "round";
  const shape = SHAPES[category % SHAPES.length];
  /** @type {(colour: string, alpha?: number) => void} */
  const fill = (colour, alpha = 1) => {
    Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fill(shape);
  };
  /** @type {(path: Path2D, colour: string, width: number, alpha?: number) => void} */
  const stroke = (path, colour, width, alpha = 1) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha }).stroke(path);
  };
  if (look === "free") {
    fill(palette.category(category), 0.2);
    stroke(shape, palette.category(category), 1.7);
    if (accessible) stroke(WHEELCHAIR, palette.text, 1.7);
  } else if (look === "chosen") {
    fill(palette.accent);
    stroke(shape, palette.accent, 2);
    stroke(TICK, palette.onAccent, 2.5);
  } else if (look === "lost") {
    fill(palette.surface);
    stroke(shape, palette.danger, 2);
    stroke(CROSS, palette.danger, 2.5);
  } else {
    fill(palette.taken, look === "sold" ? 1 : 0.5);
    stroke(look === "sold" ? CROSS : CLOCK, palette.muted, 1.5, 0.75);
  }
  return canvas;
}
