// The key to the map, with each category's price.

import { el, fill } from "../dom.js";
import { drawGlyph } from "./glyphs.js";
import { seatsLeft } from "./wording.js";

const GLYPH_PX = 44;

export class Legend {
  #house;
  #offers;
  #categories = el("ul", { class: "categories", "aria-label": "Prices" });
  #states = el("ul", { class: "states", "aria-label": "Key" });
  element = el("div", { class: "legend" }, this.#categories, this.#states);

  /** @param {import("./house.js").House} house */
  constructor(house) {
    this.#house = house;
    this.#offers = house.plan.categories.map((name) => ({ name, price: el("strong"), left: el("small") }));
  }

  /** @param {import("./palette.js").Palette} palette */
  setPalette(palette) {
    /** @type {(look: import("./house.js").Look, category?: number, accessible?: boolean) => HTMLElement} */
    const glyph = (look, category = 0, accessible = false) =>
      drawGlyph({ look, category, accessible }, GLYPH_PX, palette);
    fill(
      this.#categories,
      this.#offers.map(({ name, price, left }, category) =>
        el("li", {}, glyph("free", category), el("span", {}, name, " ", price, " ", left)),
      ),
    );
    fill(
      this.#states,
      el("li", {}, glyph("chosen"), "Selected"),
      el("li", {}, glyph("held"), "On hold"),
      el("li", {}, glyph("sold"), "Taken"),
      this.#house.plan.accessible.includes(1) && el("li", {}, glyph("free", 0, true), "Accessible"),
    );
  }

  update() {
    this.#offers.forEach(({ price, left }, category) => {
      const offer = this.#house.offer(category);
      price.textContent = this.#house.money(offer.price);
      left.textContent = seatsLeft(offer.available);
    });
  }
}
