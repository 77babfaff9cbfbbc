// The fan's entry on a show's waitlist: joining, their place, an offer, and leaving.

import { el, fill } from "../dom.js";
import { plural } from "./format.js";
import { isRefusal } from "./refusals.js";
import { routes } from "./routes.js";

/** @import { Step } from "./step.js" */
/** @import { Contact, Show, WaitlistEntry } from "./types.js" */

const POLL_MS = 5000;

export class Waitlist {
  #title = el("h2", { tabindex: -1 }, "Waitlist");
  #status = el("p", { role: "status" });
  #controls = el("div", { class: "row" });
  element = el("div", { class: "card stack", hidden: true }, this.#title, this.#status, this.#controls);
  /** @type {string | undefined} */
  admissionToken;
  #step;
  #show;
  #contact;
  #path;
  /** @type {WaitlistEntry | null | undefined} undefined until it has been read */
  #entry;
  #isSuggested = false;
  /** Counts the fan's own changes, so that a poll sent before one cannot undo it on screen. */
  #changes = 0;
  #drawnState = "";

  /** @param {Step} step @param {Show} show @param {() => Contact | undefined} contact */
  constructor(step, show, contact) {
    this.#step = step;
    this.#show = show;
    this.#contact = contact;
    this.#path = `/v1/shows/${show.id}/waitlist`;
  }

  async follow() {
    if (!this.#show.waitlist || !this.#step.api.token) return;
    await this.#read().catch((error) => this.#step.report(error));
    const mayChange = () => this.#entry === undefined || ["WAITING", "OFFERED"].includes(this.#entry?.state ?? "");
    this.#step.poll(
      () => POLL_MS,
      async () => mayChange() && this.#read(),
    );
  }

  /** Shows the way in, now that seats are scarce. */
  suggest() {
    this.#isSuggested = true;
    this.#draw();
  }

  async #read() {
    const changes = this.#changes;
    const entry = await this.#step.api.call("GET", this.#path).catch((error) => {
      if (isRefusal(error, "NOT_FOUND")) return null;
      throw error;
    });
    if (changes !== this.#changes) return;
    this.#entry = entry;
    this.#draw();
  }

  /** @param {"POST" | "DELETE"} method @param {object} [body] */
  async #change(method, body) {
    this.#entry = await this.#step.api.call(method, this.#path, { body });
    this.#changes++;
    this.suggest();
    this.#title.focus();
  }

  #draw() {
    const entry = this.#entry;
    if (entry === undefined) return;
    const state = entry?.state ?? "NONE";
    this.element.hidden = !this.#isSuggested && state !== "WAITING" && state !== "OFFERED";
    const text = describe(entry);
    if (this.#status.textContent !== text) this.#status.textContent = text;
    // Redrawing the controls at every poll would drop the focus.
    if (state === this.#drawnState) return;
    this.#drawnState = state;
    const leave = this.#step.action(() => this.#change("DELETE"));
    if (state === "OFFERED" && entry?.booking) {
      fill(
        this.#controls,
        el("a", { class: "button primary", href: routes.booking(entry.booking.booking_id) }, "See the offer"),
        el("button", { onclick: leave }, "Decline and leave"),
      );
    } else {
      fill(this.#controls, state === "WAITING" ? el("button", { onclick: leave }, "Leave the waitlist") : this.#joinForm());
    }
  }

  #joinForm() {
    const count = el("input", { type: "number", required: true, min: 1, max: this.#show.max_seats_per_booking, value: 1 });
    const categories = Object.keys(this.#show.prices).map((name) => el("option", { value: name }, name));
    const category = el("select", {}, el("option", { value: "" }, "Any"), categories);
    const join = () =>
      this.#change("POST", {
        count: count.valueAsNumber,
        category: category.value || undefined,
        contact: this.#contact(),
        admission_token: this.admissionToken,
      });
    return el(
      "form",
      { class: "fields", onsubmit: this.#step.action(join) },
      el("label", {}, "Seats wanted", count),
      categories.length > 1 && el("label", {}, "Kind of seat", category),
      el("button", { class: "primary" }, "Join the waitlist"),
    );
  }
}

/** @param {WaitlistEntry | null} entry */
function describe(entry) {
  switch (entry?.state) {
    case "WAITING":
      return `You are number ${entry.position} on the waitlist, for ${plural(entry.count, "seat")}.`;
    case "OFFERED":
      return `Seats have come free, and are held for you for a short time: ${entry.booking?.seats.join(", ")}.`;
    case "LAPSED":
      return "Your place on the waitlist has ended. You can join again, at the back.";
    default:
      return "Not enough seats? Those that others cancel are offered to the waitlist first.";
  }
}
