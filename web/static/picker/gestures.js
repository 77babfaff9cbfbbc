// Turns pointer events into taps, drags, pinches and hovering.

/** @typedef {import("./geometry.js").Point} Point */

/** A finger that moves less than this is still tapping. */
const TAP_SLOP_PX = 7;

/**
 * @param {HTMLElement} surface
 * @param {object} handlers
 * @param {(point: Point, isTouch: boolean) => void} handlers.onTap
 * @param {(from: Point, to: Point, zoom: number) => void} handlers.onDrag
 * @param {(point?: Point) => void} handlers.onHover
 * @param {(zoom: number) => boolean} handlers.wantsWheel if not, the page scrolls
 */
export function watchGestures(surface, { onTap, onDrag, onHover, wantsWheel }) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let isTap = false;
  const pointOf = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    isTap = pointers.size === 1;
  });
  surface.addEventListener("pointermove", (event) => {
    const [last, point] = [pointers.get(event.pointerId), pointOf(event)];
    if (!last) return onHover(point);
    if (isTap && Math.hypot(point.x - last.x, point.y - last.y) < TAP_SLOP_PX) return;
    isTap = false;
    const before = grip(pointers);
    const after = grip(pointers.set(event.pointerId, point));
    onDrag(before.centre, after.centre, before.spread > 0 ? after.spread / before.spread : 1);
  });
  surface.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && isTap) onTap(pointOf(event), event.pointerType === "touch");
  });
  surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("pointerleave", () => onHover());
  surface.addEventListener(
    "wheel",
    (event) => {
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      // A pinch on a trackpad comes as a wheel with Ctrl, in small steps.
      const zoom = Math.exp(-pixels * (event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.0025));
      if (!event.ctrlKey && !wantsWheel(zoom)) return;
      event.preventDefault();
      onDrag(pointOf(event), pointOf(event), zoom);
    },
    { passive: false },
  );
}

/** @param {Map<number, Point>} pointers */
function grip(pointers) {
  const [a, b = a] = pointers.values();
  return { centre: { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}
