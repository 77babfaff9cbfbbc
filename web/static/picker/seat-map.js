// The map: a canvas that answers to pointer and keyboard, with its toolbar and tooltip.

import { el, fill } from "../dom.js";
import { Camera } from "./camera.js";
import { boxOf, clamp, grow, heightOf, isNear, widthOf } from "./geometry.js";
import { watchGestures } from "./gestures.js";
import { firstFree, seatAfterKey } from "./keyboard.js";
import { Painter } from "./painter.js";
import { seatFacts, seatOffer, seatPlace, seatsLeft } from "./wording.js";

/** @typedef {import("./geometry.js").Point} Point */

/** Below these scales a tap could not be sure of its seat, so it zooms in. */
const PICKABLE = { mouse: 11, touch: 20 };
const READABLE = 24;
const COMFORTABLE = 30;
const ZOOM_STEP = 1.8;
const KEYS_HELP =
  "Arrow keys move between seats, Enter selects, Page Up and Page Down change section, plus and minus zoom.";

export class SeatMap {
  #house;
  #stage;
  #camera;
  #actions;
  /** @type {Painter | undefined} */
  #painter;
  /** @type {number | undefined} */
  #cursor;
  /** @type {number | undefined} The seat that has the ring and the tooltip. */
  #pointed;
  #isFrameDue = false;
  #resizes = new ResizeObserver(() => this.#resize());

  #canvas = el("canvas", { "aria-hidden": "true" });
  #tooltip = el("div", { class: "tooltip", "aria-hidden": "true", hidden: true });
  #surface = el(
    "div",
    { class: "map", tabindex: 0, role: "application", "aria-label": "Seat map", "aria-describedby": "keys" },
    this.#canvas,
    this.#tooltip,
    el("p", { id: "keys", class: "keys" }, KEYS_HELP),
  );
  #hint = el("span", { class: "hint" });
  #zoomIn = this.#tool("Zoom in", "+", () => this.#zoom(ZOOM_STEP));
  #zoomOut = this.#tool("Zoom out", "−", () => this.#zoom(1 / ZOOM_STEP));
  #showAll = this.#tool("Show all", "Show all", () => this.#zoom(0));

  /**
   * @param {import("./house.js").House} house
   * @param {import("./stage.js").Stage} stage
   * @param {{toggle: (seat: number) => void, announce: (text: string) => void}} actions
   */
  constructor(house, stage, actions) {
    this.#house = house;
    this.#stage = stage;
    this.#actions = actions;
    this.#camera = new Camera(stage.bounds);
    const toolbar = el("div", { class: "toolbar" }, this.#hint, this.#showAll, this.#zoomOut, this.#zoomIn);
    this.element = el("div", { class: "frame" }, toolbar, this.#surface);
    this.#surface.style.aspectRatio = String(widthOf(stage.bounds) / heightOf(stage.bounds));
    this.#surface.addEventListener("keydown", (event) => this.#onKey(event));
    this.#surface.addEventListener("focus", () => {
      if (this.#surface.matches(":focus-visible")) this.#moveCursor(this.#cursorSeat(), 0);
    });
    this.#surface.addEventListener("blur", () => this.#point(undefined));
    watchGestures(this.#canvas, {
      onTap: (point, isTouch) => this.#onTap(point, isTouch),
      onHover: (point) => this.#point(point && this.#seatAt(point, 0)),
      onDrag: (from, to, zoom) => {
        this.#camera.drag(from, to, zoom);
        this.#pointed = undefined;
        this.redraw();
      },
      wantsWheel: (zoom) => this.#camera.isZoomedIn || (zoom > 1 && this.#camera.whole.scale < PICKABLE.touch),
    });
    this.#resizes.observe(this.#surface);
  }

  dispose() {
    this.#resizes.disconnect();
  }

  /** @param {import("./palette.js").Palette} palette */
  setPalette(palette) {
    this.#painter = new Painter(this.#canvas, this.#house, this.#stage, this.#camera, palette);
    this.redraw();
  }

  /** @param {number[]} [changed] seats whose marks have changed */
  redraw(changed = []) {
    this.#painter?.seatsChanged(changed);
    if (this.#isFrameDue) return;
    this.#isFrameDue = true;
    requestAnimationFrame(() => {
      this.#isFrameDue = false;
      this.#paint();
    });
  }

  /**
   * Brings seats into view, at a scale at which they can be told apart.
   * @param {number[]} seats
   */
  reveal(seats, leastScale = PICKABLE.mouse) {
    const [{ plan }, camera] = [this.#house, this.#camera];
    const points = seats.map((seat) => plan.point(seat));
    const screen = { left: 0, top: 0, right: camera.width, bottom: camera.height };
    const { scale } = camera.target;
    const isInView = points.every((point) => isNear(screen, camera.toScreen(point, camera.target), -scale));
    if (points.length === 0 || (isInView && scale >= leastScale)) return;
    const box = boxOf({ x: points.map(({ x }) => x), y: points.map(({ y }) => y) }, 0, points.length);
    const view = camera.fitting(grow(box, 1.5));
    camera.glide({ ...view, scale: Math.min(view.scale, scale >= leastScale ? scale : COMFORTABLE) });
    this.redraw();
  }

  /**
   * Where a seat is in the browser's viewport, once the map has come to rest.
   * @param {number} seat
   */
  locate(seat) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const { x, y } = this.#camera.toScreen(this.#house.plan.point(seat), this.#camera.target);
    return { x: left + x, y: top + y };
  }

  /**
   * @param {string} name
   * @param {string} text
   * @param {() => void} onclick
   */
  #tool(name, text, onclick) {
    return el("button", { type: "button", class: name === text ? "" : "sign", "aria-label": name, onclick }, text);
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.#surface;
    if (width === 0 || height === 0) return;
    // A third device pixel more than doubles the work, for little that the eye can see.
    const ratio = Math.min(devicePixelRatio, 2);
    this.#canvas.width = Math.round(width * ratio);
    this.#canvas.height = Math.round(height * ratio);
    this.#camera.resize(width, height);
    this.#paint();
  }

  #paint() {
    const camera = this.#camera;
    if (camera.width === 0) return;
    if (camera.advance()) this.redraw();
    this.#painter?.paint(this.#pointed);
    this.#surface.classList.toggle("zoomed", camera.isZoomedIn);
    this.#surface.classList.toggle("pointing", this.#pointed !== undefined);
    // `disabled` would drop the keyboard's focus.
    this.#zoomIn.ariaDisabled = String(!camera.canZoomIn);
    this.#zoomOut.ariaDisabled = this.#showAll.ariaDisabled = String(!camera.isZoomedIn);
    const hint = this.#hintText();
    if (this.#hint.textContent !== hint) fill(this.#hint, hint);
    this.#placeTooltip();
  }

  #hintText() {
    const [{ plan }, { view, isZoomedIn }] = [this.#house, this.#camera];
    if (this.#painter?.showsSections && plan.sections.length > 1) return "Choose a section";
    const middle = isZoomedIn && plan.sections.length > 1 ? plan.nearest(view, 15) : undefined;
    if (middle !== undefined) return this.#sectionFacts(middle);
    const needsZoom = view.scale < (matchMedia("(pointer: coarse)").matches ? PICKABLE.touch : PICKABLE.mouse);
    return needsZoom ? "Tap to zoom in" : "Choose your seats";
  }

  /** @param {number} seat */
  #sectionFacts(seat) {
    const { name, index } = this.#house.plan.row(seat).section;
    return `${name} · ${seatsLeft(this.#house.freeInSection[index])}`;
  }

  #placeTooltip() {
    const [seat, house, tooltip] = [this.#pointed, this.#house, this.#tooltip];
    tooltip.hidden = seat === undefined;
    if (seat === undefined) return;
    const [title, facts] = this.#painter?.showsSections
      ? [this.#sectionFacts(seat), seatOffer(house, seat)]
      : [seatPlace(house, seat), seatFacts(house, seat)];
    fill(tooltip, el("strong", {}, title), facts);
    const { x, y } = this.#camera.toScreen(house.plan.point(seat));
    const gap = this.#camera.view.scale / 2 + 10;
    const left = clamp(x - tooltip.offsetWidth / 2, 4, this.#camera.width - tooltip.offsetWidth - 4);
    const above = y - gap - tooltip.offsetHeight;
    tooltip.style.translate = `${Math.round(left)}px ${Math.round(above < 0 ? y + gap : above)}px`;
  }

  /** @param {number | undefined} seat */
  #point(seat) {
    if (seat === this.#pointed) return;
    this.#pointed = seat;
    this.redraw();
  }

  /**
   * @param {Point} point
   * @param {number} slackPx
   */
  #seatAt(point, slackPx) {
    const reach = this.#painter?.showsSections ? 2 : 0.65;
    return this.#house.plan.nearest(this.#camera.toPlan(point), reach + slackPx / this.#camera.view.scale);
  }

  /**
   * @param {Point} point
   * @param {boolean} isTouch
   */
  #onTap(point, isTouch) {
    const [{ plan }, camera] = [this.#house, this.#camera];
    const pickable = isTouch ? PICKABLE.touch : PICKABLE.mouse;
    const isPicking = camera.view.scale >= pickable;
    const seat = this.#seatAt(point, isPicking ? 0 : 24);
    if (seat === undefined) return;
    this.#cursor = seat;
    if (isPicking) return this.#actions.toggle(seat);
    const section = camera.fitting(grow(plan.row(seat).section.box, 1.7));
    const showsWholeSection = this.#painter?.showsSections && section.scale >= pickable;
    camera.glide(showsWholeSection ? section : { ...plan.point(seat), scale: isTouch ? COMFORTABLE : READABLE });
    this.#pointed = undefined;
    this.redraw();
  }

  /** @param {number} factor */
  #zoom(factor) {
    const [{ plan }, { target }] = [this.#house, this.#camera];
    // The middle of a stadium is grass, so zooming in heads for the nearest seat.
    const aim = this.#pointed ?? (plan.nearest(target, 4) === undefined ? plan.nearest(target, Infinity) : undefined);
    const centre = factor > 1 && aim !== undefined ? plan.point(aim) : target;
    this.#camera.glide({ ...centre, scale: target.scale * factor });
    this.redraw();
  }

  #cursorSeat() {
    return this.#cursor ?? firstFree(this.#house, { first: 0, end: this.#house.plan.size });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const seat = this.#cursorSeat();
    const next = seatAfterKey(this.#house, seat, event.key);
    const zoom = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[event.key];
    if (next !== undefined) this.#moveCursor(next, PICKABLE.mouse);
    else if (zoom !== undefined) this.#zoom(zoom);
    else if (event.key === "Enter" || event.key === " ") {
      const wasVisible = !this.#painter?.showsSections;
      this.#moveCursor(seat, PICKABLE.mouse);
      if (wasVisible) this.#actions.toggle(seat);
    } else return;
    event.preventDefault();
  }

  /**
   * @param {number} seat
   * @param {number} leastScale
   */
  #moveCursor(seat, leastScale) {
    this.#cursor = seat;
    this.#point(seat);
    this.reveal([seat], leastScale);
    this.#surface.scrollIntoView({ block: "nearest" });
    this.#actions.announce(`${seatPlace(this.#house, seat)}: ${seatFacts(this.#house, seat)}`);
  }
}
