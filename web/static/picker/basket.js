// The chosen seats, their price and the button that holds them, under the latest notice.

import { el, fill } from "../dom.js";
import { counted, saleNote } from "./wording.js";

export class Basket {
  #house;
  #actions;
  #shown = "";
  #saleNote = el("p", { class: "sale-note", role: "status" });
  #notice = el("div", { class: "notice", role: "alert" });
  #chips = el("div", { class: "chips" });
  #total = el("p", { class: "total" });
  #button;

  /**
   * @param {import("./house.js").House} house
   * @param {{toggle: (seat: number) => void, hold: (request: object) => void}} actions
   */
  constructor(house, actions) {
    this.#house = house;
    this.#actions = actions;
    const onclick = () => {
      if (house.chosen.size === 0) this.notify("Choose a seat first.", "plain");
      else actions.hold({ seats: [...house.chosen].map((seat) => house.plan.id(seat)) });
    };
    this.#button = el("button", { type: "button", class: "primary", onclick }, "Hold seats");
    const bar = el("div", { class: "bar" }, this.#total, this.#chips, this.#button);
    this.element = el("div", { class: "basket" }, this.#saleNote, this.#notice, bar);
  }

  /**
   * An empty text clears the notice.
   * @param {string} text
   * @param {"plain" | "good" | "bad"} [tone]
   * @param {string[][]} [alternatives] each becomes a button that holds those seats
   */
  notify(text, tone = "bad", alternatives = []) {
    const house = this.#house;
    const buttons = alternatives.map((seats) => {
      const price = house.money(house.price(house.plan.seats(seats)));
      const onclick = () => this.#actions.hold({ seats });
      return el("button", { type: "button", onclick }, `Take ${seats.join(", ")} · ${price}`);
    });
    const hadFocus = this.#notice.matches(":focus-within");
    const isHolding = this.#button.matches(":focus");
    this.#notice.dataset.tone = tone;
    fill(this.#notice, text !== "" && el("p", {}, text, buttons.length > 0 && " Try these instead:"), buttons);
    if (hadFocus || isHolding) (buttons[0] ?? this.#button).focus({ preventScroll: true });
  }

  /** @param {boolean} isBusy */
  update(isBusy) {
    const house = this.#house;
    const seats = [...house.chosen].sort((a, b) => a - b);
    this.#button.ariaDisabled = String(isBusy || seats.length === 0);
    this.#button.classList.toggle("busy", isBusy);
    if (this.#saleNote.textContent !== saleNote(house)) this.#saleNote.textContent = saleNote(house);
    const price = house.money(house.price(seats));
    if (this.#shown === `${seats} ${price}`) return;
    this.#shown = `${seats} ${price}`;
    if (seats.length === 0) fill(this.#total, el("small", {}, "No seats selected"));
    else fill(this.#total, el("strong", {}, price), el("small", {}, `${counted(seats.length, "seat")}, before any fees`));
    const hadFocus = this.#chips.matches(":focus-within");
    const chips = seats.map((seat) => {
      const [id, onclick] = [house.plan.id(seat), () => this.#actions.toggle(seat)];
      return el("button", { type: "button", "aria-label": `Remove ${id}`, onclick }, id);
    });
    fill(this.#chips, chips);
    if (hadFocus) (chips[0] ?? this.#button).focus({ preventScroll: true });
  }
}
