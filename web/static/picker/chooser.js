// Choosing and holding seats in one house: joins the map, the list and the controls.

import { ApiError } from "../api.js";
import { el } from "../dom.js";
import { Basket } from "./basket.js";
import { bestForm } from "./best-form.js";
import { FREE } from "./house.js";
import { Legend } from "./legend.js";
import { readPalette } from "./palette.js";
import { SeatList } from "./seat-list.js";
import { SeatMap } from "./seat-map.js";
import { findStage } from "./stage.js";
import { counted, explain, justTaken, seatFacts, seatPlace } from "./wording.js";

/**
 * @typedef {object} Host
 * @property {(request: object) => Promise<{seats: string[]}>} hold
 * @property {(name: string, detail: unknown) => void} emit
 * @property {string | null} stageLabel
 */

export class Chooser {
  #host;
  #legend;
  #list;
  #basket;
  #isBusy = false;
  /** The last hold got no answer, so it may have been made. */
  #isInDoubt = false;
  #reported = JSON.stringify({ seats: [], amount: 0 });
  #voice = el("p", { class: "unseen", role: "status" });
  #colourProbe = el("span", { hidden: true });

  /**
   * @param {import("./house.js").House} house
   * @param {Host} host
   */
  constructor(house, host) {
    this.house = house;
    this.#host = host;
    const actions = {
      toggle: (/** @type {number} */ seat) => this.#toggle(seat),
      hold: (/** @type {object} */ request) => this.#hold(request),
      reveal: (/** @type {number[]} */ seats) => this.map.reveal(seats),
      announce: (/** @type {string} */ text) => (this.#voice.textContent = text),
    };
    /** @type {SeatMap} */
    this.map = new SeatMap(house, findStage(house.plan, house.details.format, host.stageLabel), actions);
    this.#legend = new Legend(house);
    this.#list = new SeatList(house, actions);
    this.#basket = new Basket(house, actions);
    this.element = el(
      "div",
      { class: "chooser" },
      bestForm(house, actions.hold),
      this.map.element,
      this.#legend.element,
      this.#list.element,
      this.#basket.element,
      this.#voice,
      this.#colourProbe,
    );
  }

  /** Call it once the element is in the page, and when the colours change. */
  restyle() {
    const palette = readPalette(this.#colourProbe);
    this.map.setPalette(palette);
    this.#legend.setPalette(palette);
  }

  /** @param {number[]} [changed] seats whose marks have changed */
  update(changed) {
    const { house } = this;
    // Until a hold has its answer, the stream may be showing that very hold.
    const gone = this.#isBusy || this.#isInDoubt ? [] : [...house.chosen].filter((seat) => house.marks[seat] !== FREE);
    if (gone.length > 0) {
      this.#lose(gone);
      this.#basket.notify(justTaken(gone.map((seat) => house.plan.id(seat))));
    }
    this.map.redraw(changed);
    this.#legend.update();
    this.#list.update();
    this.#basket.update(this.#isBusy);
    const selection = { seats: this.selected, amount: house.price(house.chosen) };
    if (JSON.stringify(selection) === this.#reported) return;
    this.#reported = JSON.stringify(selection);
    this.#host.emit("hotseat-select", selection);
  }

  get selected() {
    return [...this.house.chosen].sort((a, b) => a - b).map((seat) => this.house.plan.id(seat));
  }

  /** @param {number} seat */
  #toggle(seat) {
    const { house } = this;
    const most = house.details.max_seats_per_booking;
    if (!this.#isBusy) {
      let refusal = "";
      if (house.chosen.has(seat)) house.chosen.delete(seat);
      else if (!house.isFree(seat)) refusal = `${house.plan.id(seat)} is not available.`;
      else if (house.chosen.size >= most) refusal = `You can choose up to ${counted(most, "seat")}.`;
      else house.chosen.add(seat);
      house.lost.clear();
      this.#basket.notify(refusal, "plain");
      this.#voice.textContent = `${seatPlace(house, seat)}: ${seatFacts(house, seat)}`;
    }
    this.update();
  }

  /** @param {number[]} seats */
  #lose(seats) {
    for (const seat of seats) {
      this.house.chosen.delete(seat);
      this.house.lost.add(seat);
    }
  }

  /** @param {object} request */
  async #hold(request) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#isInDoubt = false;
    this.update();
    try {
      this.#onHeld(await this.#host.hold(request));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.#onRefused(error);
    } finally {
      this.#isBusy = false;
      this.update();
    }
  }

  /** @param {{seats: string[]}} booking */
  #onHeld(booking) {
    const { house } = this;
    const seats = house.plan.seats(booking.seats);
    house.chosen.clear();
    house.lost.clear();
    for (const seat of seats) house.mine.add(seat);
    this.map.reveal(seats);
    this.#basket.notify(`Held for you: ${booking.seats.join(", ")}.`, "good");
    this.#host.emit("hotseat-hold", booking);
  }

  /** @param {ApiError} error */
  #onRefused(error) {
    const { house } = this;
    this.#isInDoubt = error.isInDoubt;
    if (error.code === "SEATS_UNAVAILABLE") this.#lose(house.plan.seats(error.body.seats));
    // Others that have gone since must not replace this notice and its alternatives.
    if (!error.isInDoubt) this.#lose([...house.chosen].filter((seat) => house.marks[seat] !== FREE));
    this.#basket.notify(explain(error), "bad", error.body.alternatives);
    this.#host.emit("hotseat-error", { code: error.code, message: error.message });
  }
}
