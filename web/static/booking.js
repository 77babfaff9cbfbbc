// <hotseat-booking>: the whole purchase, from choosing a city to the tickets. See docs/booking-page.md.

import { Api } from "./api.js";
import { bookingStep } from "./booking/booking-step.js";
import { moviesStep, showtimesStep } from "./booking/browse.js";
import { fanOf } from "./booking/fan.js";
import { Frame } from "./booking/frame.js";
import { myBookingsStep } from "./booking/my-bookings.js";
import { parseRoute } from "./booking/routes.js";
import { showStep } from "./booking/show-step.js";
import { Step } from "./booking/step.js";

export class HotseatBooking extends HTMLElement {
  static observedAttributes = ["token", "base", "show"];

  #frame = new Frame(this);
  /** @type {Step | undefined} */
  #step;

  connectedCallback() {
    addEventListener("hashchange", this.#followAddress);
    this.#open();
  }

  disconnectedCallback() {
    removeEventListener("hashchange", this.#followAddress);
    this.#step?.leave();
    this.#step = undefined;
  }

  /** @param {string} name @param {string | null} before @param {string | null} after */
  attributeChangedCallback(name, before, after) {
    if (!this.#step || (before ?? "") === (after ?? "")) return;
    // A renewed token must not cost the fan their chosen seats or a half-filled card form.
    const isRenewal = name === "token" && before && after && fanOf(before) === fanOf(after) && !this.#step.isStuck;
    if (isRenewal) this.#step.renewToken(after);
    else this.#open();
  }

  /** Call it when the gateway's client has finished, so that the fan need not wait for the webhook. */
  checkPayment() {
    this.#step?.dispatchEvent(new Event("return"));
  }

  #followAddress = () => {
    if (parseRoute(location.hash)) this.#open({ takesFocus: true });
  };

  #open({ takesFocus = false } = {}) {
    const base = this.getAttribute("base") ?? new URL(import.meta.url).origin;
    this.#step?.leave();
    const step = new Step({
      frame: this.#frame,
      api: new Api(base, this.getAttribute("token")),
      reopen: () => this.#open({ takesFocus: true }),
      takesFocus,
    });
    this.#step = step;
    step.run(() => this.#route(step));
  }

  /** @param {Step} step */
  #route(step) {
    const [kind, id, movieId, day] = parseRoute(location.hash) ?? [];
    const showId = kind === "shows" && id ? id : this.getAttribute("show");
    if (kind === "bookings") return id ? bookingStep(step, id) : myBookingsStep(step);
    if (kind === "cities" && movieId) return showtimesStep(step, id, movieId, day);
    if (kind === "cities") return moviesStep(step, id);
    return showId ? showStep(step, showId) : moviesStep(step);
  }
}

if (!customElements.get("hotseat-booking")) customElements.define("hotseat-booking", HotseatBooking);
