// Layouts hold only seats, so where the screen, stage or pitch lies is worked out from them.

import { centreOf, clamp, grow, heightOf, widthOf } from "./geometry.js";

/** @typedef {import("./plan.js").Plan} Plan */
/**
 * @typedef {object} Stage
 * @property {"screen" | "stage" | "pitch"} kind
 * @property {string} label
 * @property {import("./geometry.js").Point} centre
 * @property {number} width
 * @property {number} depth
 * @property {number} angle 0 if the seats are below it
 * @property {import("./geometry.js").Box} bounds of the stage and all seats
 */

const FILM_FORMAT = /\b([234]DX?|IMAX|Dolby|\d+ ?mm)\b/i;
const PITCH_SHAPE = 1.55;
/** A clearing of more seat widths than this, from its middle to a side, is taken for a pitch. */
const SMALLEST_PITCH = 15;

/**
 * @param {Plan} plan
 * @param {string | null | undefined} format the show's
 * @param {string | null} label the operator's own word for it
 * @returns {Stage}
 */
export function findStage(plan, format, label) {
  const bounds = grow(plan.box, 1.7, 1);
  const clearing = plan.isDrawn ? findClearing(plan) : undefined;
  if (clearing) {
    const kind = clearing.depth > 2 * SMALLEST_PITCH ? "pitch" : "stage";
    return { ...clearing, kind, label: label ?? (kind === "stage" ? "Stage" : ""), bounds };
  }
  const kind = !plan.isDrawn || FILM_FORMAT.test(format ?? "") ? "screen" : "stage";
  const side = frontSide(plan);
  const isAtSide = side === "left" || side === "right";
  const width = Math.max((isAtSide ? heightOf(plan.box) : widthOf(plan.box)) * (kind === "screen" ? 0.85 : 0.45), 5);
  const depth = clamp(width / (kind === "screen" ? 14 : 8), 1.4, 20);
  const outwards = side === "top" || side === "left" ? -1 : 1;
  const centre = { ...centreOf(plan.box), [isAtSide ? "x" : "y"]: plan.box[side] + outwards * (2 + depth / 2) };
  bounds[side] = plan.box[side] + outwards * (2.3 + depth);
  const angle = { top: 0, right: Math.PI / 2, bottom: Math.PI, left: -Math.PI / 2 }[side];
  return { kind, label: label ?? (kind === "screen" ? "Screen" : "Stage"), centre, width, depth, angle, bounds };
}

/**
 * Rows run from the front, so the front is the way from last rows to first ones.
 * @param {Plan} plan
 */
function frontSide(plan) {
  let [x, y] = [0, 0];
  for (const { rows, first, end } of plan.sections) {
    const [front, back] = [centreOf(rows[0].box), centreOf(rows[rows.length - 1].box)];
    x += (front.x - back.x) * (end - first);
    y += (front.y - back.y) * (end - first);
  }
  const runsDown = plan.rows.filter((row) => heightOf(row.box) > 2 * widthOf(row.box));
  if (runsDown.length > plan.rows.length / 2 && Math.abs(x) > Math.abs(y)) return x > 0 ? "right" : "left";
  return y > 0 ? "bottom" : "top";
}

/**
 * An empty middle with seats on every side.
 * @param {Plan} plan
 */
function findClearing(plan) {
  const centre = centreOf(plan.box);
  const isUpright = heightOf(plan.box) > widthOf(plan.box);
  const [shapeX, shapeY] = isUpright ? [1, PITCH_SHAPE] : [PITCH_SHAPE, 1];
  const sides = [0, 0, 0, 0];
  let half = Infinity;
  for (let seat = 0; seat < plan.size; seat++) {
    const x = (plan.x[seat] - centre.x) / shapeX;
    const y = (plan.y[seat] - centre.y) / shapeY;
    half = Math.min(half, Math.max(Math.abs(x), Math.abs(y)));
    if (Math.abs(x) > 3 * Math.abs(y)) sides[x > 0 ? 0 : 1]++;
    if (Math.abs(y) > 3 * Math.abs(x)) sides[y > 0 ? 2 : 3]++;
  }
  if (half < 4 || sides.some((seats) => seats < plan.size / 30)) return undefined;
  const depth = 2 * (half * 0.92 - 1);
  return { centre, width: depth * PITCH_SHAPE, depth, angle: isUpright ? Math.PI / 2 : 0 };
}
