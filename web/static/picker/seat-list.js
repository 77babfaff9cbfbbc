// The seats of one row as checkboxes: all that the map offers, for those who cannot see it or point at it.

import { el, fill } from "../dom.js";
import { seatFacts, seatPlace, seatsLeft } from "./wording.js";

export class SeatList {
  #house;
  #actions;
  #section = el("select", { id: "list-section", onchange: () => this.#showSection(true) });
  #row = el("select", { id: "list-row", onchange: () => this.#showRow(true) });
  #seats = el("div", { class: "seats", role: "group", "aria-label": "Seats" });
  /** @type {Map<number, HTMLInputElement>} */
  #boxes = new Map();

  /**
   * @param {import("./house.js").House} house
   * @param {{toggle: (seat: number) => void, reveal: (seats: number[]) => void}} actions
   */
  constructor(house, actions) {
    this.#house = house;
    this.#actions = actions;
    fill(
      this.#section,
      house.plan.sections.map(({ name }, index) => el("option", { value: index }, name)),
    );
    this.element = el(
      "details",
      { class: "list", ontoggle: () => this.update() },
      el("summary", {}, "Choose from a list"),
      el(
        "div",
        { class: "fields" },
        el("div", {}, el("label", { for: "list-section" }, "Section"), this.#section),
        el("div", {}, el("label", { for: "list-row" }, "Row"), this.#row),
      ),
      this.#seats,
    );
    this.#showSection(false);
  }

  get #rows() {
    return this.#house.plan.sections[this.#section.selectedIndex].rows;
  }

  /** Changes elements in place, so that focus stays where it is. */
  update() {
    if (!this.element.open) return;
    const house = this.#house;
    for (const [seat, box] of this.#boxes) {
      box.checked = house.look(seat) === "chosen";
      box.ariaDisabled = String(!house.isFree(seat) && !house.chosen.has(seat));
      box.title = box.ariaLabel = `${seatPlace(house, seat)}: ${seatFacts(house, seat)}`;
    }
    relabel(this.#section, (index) => `${house.plan.sections[index].name} (${seatsLeft(house.freeInSection[index])})`);
    relabel(this.#row, (index) => {
      const { label, numbers, first } = this.#rows[index];
      return `${label} (${seatsLeft(numbers.filter((_, place) => house.isFree(first + place)).length)})`;
    });
  }

  /** @param {boolean} movesMap */
  #showSection(movesMap) {
    fill(
      this.#row,
      this.#rows.map(({ label }, index) => el("option", { value: index }, label)),
    );
    this.#showRow(movesMap);
  }

  /** @param {boolean} movesMap */
  #showRow(movesMap) {
    const { numbers, first, end } = this.#rows[this.#row.selectedIndex];
    this.#boxes.clear();
    const labels = numbers.map((number, place) => {
      const box = el("input", { type: "checkbox", onchange: () => this.#actions.toggle(first + place) });
      this.#boxes.set(first + place, box);
      return el("label", {}, box, el("span", { "aria-hidden": "true" }, number));
    });
    fill(this.#seats, labels);
    this.update();
    if (movesMap) this.#actions.reveal([first, end - 1]);
  }
}

/**
 * @param {HTMLSelectElement} select
 * @param {(index: number) => string} label
 */
function relabel(select, label) {
  // A screen reader would read a focused list out again at each change.
  if (select.matches(":focus")) return;
  for (const option of select.options) {
    const text = label(option.index);
    if (option.textContent !== text) option.textContent = text;
  }
}
