// Gives every seat a position, in seat widths: the venue's own if it has one, or else on a grid.

import { boxOf, centreOf, widthOf } from "./geometry.js";

/** @typedef {import("./plan.js").LayoutSection} LayoutSection */
/** @typedef {import("./plan.js").LayoutRow} LayoutRow */
/** @typedef {{x: Float32Array, y: Float32Array}} Positions */

const ROW_PITCH = 1.2;
const SECTION_GAP = { x: 4, y: 1.6 };
/** Up to this many sections go one behind the other, as in a cinema. More go side by side too. */
const MOST_STACKED = 5;
const SPACING_SAMPLES = 24;

/**
 * @param {LayoutSection[]} sections
 * @param {number} size
 */
export function placeSeats(sections, size) {
  const positions = { x: new Float32Array(size), y: new Float32Array(size) };
  const hasPositions = (/** @type {LayoutRow} */ row) => row.numbers.length === 0 || row.x?.every(Number.isFinite);
  const seated = sections.filter((section) => section.seat_count > 0);
  const drawn = seated.filter((section) => section.rows.every(hasPositions));
  const box = drawn.length > 0 ? placeAsDrawn(drawn, positions) : undefined;
  const rest = seated.filter((section) => !drawn.includes(section));
  placeOnGrid(rest, positions, box);
  return { ...positions, isDrawn: box !== undefined };
}

/**
 * @param {LayoutSection[]} sections
 * @param {Positions} positions
 */
function placeAsDrawn(sections, positions) {
  const rows = sections.flatMap((section) => section.rows);
  const count = sections.reduce((sum, section) => sum + section.seat_count, 0);
  const given = { x: new Float64Array(count), y: new Float64Array(count) };
  let next = 0;
  for (const { x = [], y = [] } of rows) {
    given.x.set(x, next);
    given.y.set(y, next);
    next += x.length;
  }
  const spacing = typicalSpacing(given);
  const { left, top, right, bottom } = boxOf(given, 0, count);
  for (const { first_seat: first, x = [], y = [] } of rows) {
    for (let place = 0; place < x.length; place++) {
      positions.x[first + place] = (x[place] - left) / spacing;
      positions.y[first + place] = (y[place] - top) / spacing;
    }
  }
  return { left: 0, top: 0, right: (right - left) / spacing, bottom: (bottom - top) / spacing };
}

/**
 * The lower quartile of the distance to the nearest seat, so that the tighter parts do not overlap.
 * @param {{x: Float64Array, y: Float64Array}} given
 */
function typicalSpacing({ x, y }) {
  const gaps = [];
  for (let sample = 0; sample < SPACING_SAMPLES; sample++) {
    // Steps of the golden ratio do not fall in time with the rows.
    const seat = Math.floor(((sample * 0.618034) % 1) * x.length);
    let least = Infinity;
    for (let other = 0; other < x.length; other++) {
      const across = x[other] - x[seat];
      const down = y[other] - y[seat];
      const squared = across * across + down * down;
      if (squared > 0 && squared < least) least = squared;
    }
    if (least < Infinity) gaps.push(Math.sqrt(least));
  }
  return gaps.sort((a, b) => a - b)[gaps.length >> 2] ?? 1;
}

/**
 * @param {LayoutSection[]} sections
 * @param {Positions} positions
 * @param {import("./geometry.js").Box} [behind] what is placed already
 */
function placeOnGrid(sections, positions, behind) {
  const isStacked = sections.length <= MOST_STACKED;
  const blocks = sections.map(({ rows }) => ({
    rows,
    width: rows.reduce((most, row) => Math.max(most, span(row)), 0) + SECTION_GAP.x,
    height: rows.length * ROW_PITCH + (isStacked ? SECTION_GAP.y : SECTION_GAP.x),
  }));
  const area = blocks.reduce((sum, block) => sum + block.width * block.height, 0);
  const shelfWidth = isStacked ? 0 : Math.max(Math.sqrt(area * 1.6), behind ? widthOf(behind) : 0);
  let top = behind ? behind.bottom + ROW_PITCH + SECTION_GAP.y : 0;
  while (blocks.length > 0) {
    const shelf = blocks.splice(0, 1);
    let { width } = shelf[0];
    while (blocks.length > 0 && width + blocks[0].width <= shelfWidth) {
      width += blocks[0].width;
      shelf.push(...blocks.splice(0, 1));
    }
    let left = (behind ? centreOf(behind).x : 0) - width / 2;
    for (const block of shelf) {
      placeRows(block.rows, positions, left + SECTION_GAP.x / 2, top, block.width - SECTION_GAP.x);
      left += block.width;
    }
    top += Math.max(...shelf.map((block) => block.height));
  }
}

/**
 * @param {LayoutRow[]} rows
 * @param {Positions} positions
 * @param {number} left
 * @param {number} top
 * @param {number} width
 */
function placeRows(rows, positions, left, top, width) {
  const isCentred = !linesUpByColumn(rows);
  rows.forEach((row, depth) => {
    const indent = isCentred ? (width - span(row)) / 2 : 0;
    row.columns.forEach((column, place) => {
      positions.x[row.first_seat + place] = left + indent + column;
      positions.y[row.first_seat + place] = top + depth * ROW_PITCH;
    });
  });
}

/**
 * Short rows look best centred, unless that would undo an indent or bend a straight aisle.
 * @param {LayoutRow[]} rows
 */
function linesUpByColumn(rows) {
  const firstAisles = rows.map((row) => row.columns.findIndex((column, place) => column !== place));
  const aisles = firstAisles.filter((column) => column >= 0);
  return aisles.includes(0) || (aisles.length > 1 && aisles.every((column) => column === aisles[0]));
}

/** @param {LayoutRow} row */
function span(row) {
  return (row.columns.at(-1) ?? -1) + 1;
}
