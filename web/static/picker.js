// <hotseat-picker show token [base] [admission-token] [stage-label]>. docs/picker.md is its manual.

import { Api, ApiError, newKey } from "./api.js";
import { el, fill } from "./dom.js";
import { Chooser } from "./picker/chooser.js";
import { Feed } from "./picker/feed.js";
import { styles } from "./picker/styles.js";
import { explain } from "./picker/wording.js";

const darkMode = matchMedia("(prefers-color-scheme: dark)");

export class HotseatPicker extends HTMLElement {
  // The tokens are read at each hold, so renewing one keeps the fan's choice.
  static observedAttributes = ["show", "base", "stage-label"];

  /** @type {object | undefined} Sent with each hold. A page may have set it before this class was defined. */
  contact = Reflect.get(this, "contact");

  /** @type {Feed | undefined} */
  #feed;
  /** @type {Chooser | undefined} */
  #chooser;
  /** @type {{request: string, key: string} | undefined} A hold that got no answer keeps its key. */
  #unanswered;
  #availability = "";
  #isRestartDue = false;
  #content = el("div");
  #connection = el("p", { class: "connection", role: "status" });
  #restyle = () => this.#chooser?.restyle();

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    root.append(el("div", { class: "picker", part: "picker" }, this.#connection, this.#content));
  }

  /** The ids of the seats that are chosen and not yet held. */
  get selected() {
    return this.#chooser?.selected ?? [];
  }

  /**
   * Where a seat is drawn, in the viewport's coordinates.
   * @param {string} id
   */
  locate(id) {
    const seat = this.#chooser?.house.plan.seats([id])[0];
    return seat === undefined ? undefined : this.#chooser?.map.locate(seat);
  }

  connectedCallback() {
    darkMode.addEventListener("change", this.#restyle);
    this.attributeChangedCallback();
  }

  disconnectedCallback() {
    darkMode.removeEventListener("change", this.#restyle);
    this.#stop();
  }

  /** Waits for the other attributes that are being set with this one. */
  attributeChangedCallback() {
    if (this.#isRestartDue) return;
    this.#isRestartDue = true;
    queueMicrotask(() => {
      this.#isRestartDue = false;
      this.#stop();
      if (this.isConnected) this.#start();
    });
  }

  get #base() {
    return this.getAttribute("base") || new URL(import.meta.url).origin;
  }

  #start() {
    this.#showOnly("Loading seats…");
    const show = this.getAttribute("show");
    if (!show) return;
    this.#feed = new Feed(this.#base, show, {
      onHouse: (house) => this.#open(house, show),
      onChange: (seats) => this.#update(seats),
      onConnection: (isLive) => {
        const text = isLive ? "" : "Reconnecting…";
        if (this.#connection.textContent !== text) this.#connection.textContent = text;
      },
      onRefusal: (error) => {
        this.#stop();
        this.#showOnly(explain(error));
        this.#emit("hotseat-error", { code: error.code, message: error.message });
      },
    });
  }

  #stop() {
    this.#feed?.stop();
    this.#chooser?.map.dispose();
    this.#feed = this.#chooser = this.#unanswered = undefined;
    this.#availability = this.#connection.textContent = "";
  }

  /** @param {string} text */
  #showOnly(text) {
    fill(this.#content, el("p", { class: "waiting", role: "status" }, text));
  }

  /**
   * @param {import("./picker/house.js").House} house
   * @param {string} show
   */
  #open(house, show) {
    if (this.selected.length > 0) this.#emit("hotseat-select", { seats: [], amount: 0 });
    this.#chooser?.map.dispose();
    this.#chooser = new Chooser(house, {
      hold: (request) => this.#hold(show, request),
      emit: (name, detail) => this.#emit(name, detail),
      stageLabel: this.getAttribute("stage-label"),
    });
    fill(this.#content, this.#chooser.element);
    this.#chooser.restyle();
    this.#update([]);
  }

  /** @param {number[]} seats */
  #update(seats) {
    if (!this.#chooser) return;
    const { availability, counts } = this.#chooser.house.summary;
    this.#chooser.update(seats);
    const latest = JSON.stringify({ availability, counts });
    if (latest === this.#availability) return;
    this.#availability = latest;
    this.#emit("hotseat-availability", { availability, counts });
  }

  /**
   * @param {string} show
   * @param {object} wish
   */
  async #hold(show, wish) {
    const request = JSON.stringify(wish);
    const key = this.#unanswered?.request === request ? this.#unanswered.key : newKey();
    const body = { ...wish, admission_token: this.getAttribute("admission-token") || undefined, contact: this.contact };
    const api = new Api(this.#base, this.getAttribute("token"));
    this.#unanswered = undefined;
    const booking = await api.call("POST", `/v1/shows/${encodeURIComponent(show)}/holds`, { body, key }).catch((error) => {
      if (error.isInDoubt) this.#unanswered = { request, key };
      throw error;
    });
    // A repeated key gets its booking as it is now.
    if (["PENDING_PAYMENT", "CONFIRMED"].includes(booking.status)) return booking;
    throw new ApiError(409, "HOLD_ENDED", "That hold has run out. Please try again.");
  }

  /**
   * @param {string} name
   * @param {unknown} detail
   */
  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
  }
}

if (!customElements.get("hotseat-picker")) customElements.define("hotseat-picker", HotseatPicker);
