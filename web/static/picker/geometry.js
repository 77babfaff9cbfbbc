// Points, boxes and outlines.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

/**
 * @param {{x: ArrayLike<number>, y: ArrayLike<number>}} points
 * @param {number} first
 * @param {number} end
 * @returns {Box}
 */
export function boxOf({ x, y }, first, end) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (let index = first; index < end; index++) {
    if (x[index] < box.left) box.left = x[index];
    if (x[index] > box.right) box.right = x[index];
    if (y[index] < box.top) box.top = y[index];
    if (y[index] > box.bottom) box.bottom = y[index];
  }
  return box;
}

/** @type {(box: Box) => Point} */
export const centreOf = (box) => ({ x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 });

/** @type {(box: Box) => number} */
export const widthOf = (box) => box.right - box.left;

/** @type {(box: Box) => number} */
export const heightOf = (box) => box.bottom - box.top;

/** @type {(box: Box, x: number, y?: number) => Box} */
export const grow = (box, x, y = x) => ({
  left: box.left - x,
  top: box.top - y,
  right: box.right + x,
  bottom: box.bottom + y,
});

/** @type {(a: Box, b: Box) => boolean} */
export const overlaps = (a, b) => a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;

/** @type {(box: Box, point: Point, reach: number) => boolean} */
export const isNear = (box, { x, y }, reach) =>
  x >= box.left - reach && x <= box.right + reach && y >= box.top - reach && y <= box.bottom + reach;

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * The convex hull, by Andrew's monotone chain.
 * @param {Point[]} points
 */
export function hullOf(points) {
  const sorted = [...points].sort((a, b) => a.x - b.x || a.y - b.y);
  /** @type {(a: Point, b: Point, c: Point) => boolean} */
  const turnsLeft = (a, b, c) => (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x);
  const half = (/** @type {Point[]} */ ordered) => {
    /** @type {Point[]} */
    const chain = [];
    for (const point of ordered) {
      while (chain.length > 1 && !turnsLeft(chain[chain.length - 2], chain[chain.length - 1], point)) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  return [...half(sorted), ...half(sorted.reverse())];
}

/** @param {Point[]} outline */
export function areaOf(outline) {
  const twice = outline.reduce((sum, a, index) => {
    const b = outline[(index + 1) % outline.length];
    return sum + a.x * b.y - b.x * a.y;
  }, 0);
  return Math.abs(twice) / 2;
}
