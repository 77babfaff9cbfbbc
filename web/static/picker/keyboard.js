// Where each key moves the cursor.

/** @type {Record<string, import("./geometry.js").Point | undefined>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/**
 * The seat that `key` leads to from `seat`, or undefined if it is not a key for moving.
 * @param {import("./house.js").House} house
 * @param {number} seat
 * @param {string} key
 */
export function seatAfterKey(house, seat, key) {
  const { plan } = house;
  const row = plan.row(seat);
  if (key === "Home") return row.first;
  if (key === "End") return row.end - 1;
  if (key === "PageUp" || key === "PageDown") {
    const index = (row.section.index + (key === "PageUp" ? -1 : 1)) % plan.sections.length;
    return firstFree(house, plan.sections.at(index) ?? row.section);
  }
  const way = ARROWS[key];
  if (!way) return undefined;
  const from = plan.point(seat);
  /** @type {(other: number, slant: number) => boolean} */
  const liesThatWay = (other, slant) => {
    const [x, y] = [plan.x[other] - from.x, plan.y[other] - from.y];
    const ahead = x * way.x + y * way.y;
    return ahead > 0.3 && Math.abs(x * way.y - y * way.x) <= ahead * slant;
  };
  // The row comes first, so that a curve or a wide aisle does not lead out of it.
  const inRow = [seat - 1, seat + 1].find((other) => other >= row.first && other < row.end && liesThatWay(other, 1));
  return inRow ?? plan.nearest(from, Infinity, (other) => liesThatWay(other, way.x ? 0.6 : 2)) ?? seat;
}

/**
 * The first free seat of a stretch, or else its first seat.
 * @param {import("./house.js").House} house
 * @param {{first: number, end: number}} stretch
 */
export function firstFree(house, { first, end }) {
  for (let seat = first; seat < end; seat++) if (house.isFree(seat)) return seat;
  return first;
}
