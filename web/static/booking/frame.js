// What stays on screen from step to step: the links at the top, and the live regions.

import { el, fill } from "../dom.js";
import { routes } from "./routes.js";
import { styles } from "./styles.js";

/** @typedef {{href: string, label: string}} BackLink */

export class Frame {
  #back = el("span", { class: "row" });
  #alert = el("p", { class: "notice bad", role: "alert" });
  #announcement = el("p", { class: "unseen", role: "status" });
  #view = el("div", { class: "stack" }, el("p", { class: "muted" }, "Loading…"));
  /** @type {string | undefined} */
  #lastRefusedToken;

  /** @param {HTMLElement} host */
  constructor(host) {
    this.host = host;
    const root = host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    root.append(
      el("nav", { class: "bar", "aria-label": "Booking" }, this.#back, el("a", { href: routes.bookings }, "My bookings")),
      el("div", { class: "alerts" }, this.#alert),
      this.#view,
      this.#announcement,
    );
  }

  /** Keeps the step that is being left on screen, but out of reach, until the next has loaded. */
  freeze() {
    this.#view.inert = true;
    this.alert("");
    this.announce("");
  }

  /**
   * @param {import("../dom.js").Child[]} content
   * @param {{back?: BackLink, takesFocus: boolean}} options
   */
  show(content, { back, takesFocus }) {
    const arrow = el("span", { "aria-hidden": "true" }, "← ");
    fill(this.#back, back && el("a", { href: back.href }, arrow, back.label));
    fill(this.#view, content);
    this.#view.inert = false;
    const heading = this.#view.querySelector("h1");
    if (!heading) return;
    heading.tabIndex = -1;
    if (takesFocus) {
      heading.focus({ preventScroll: true });
      if (this.host.getBoundingClientRect().top < 0) this.host.scrollIntoView();
    }
    this.emit("hotseat-step", { title: heading.textContent });
  }

  /** @param {string} text */
  alert(text) {
    if (this.#alert.textContent !== text) this.#alert.textContent = text;
  }

  /** For screen readers only. @param {string} text */
  announce(text) {
    if (this.#announcement.textContent !== text) this.#announcement.textContent = text;
  }

  /** Asks once for each token, however many calls it fails. @param {string} token */
  askForToken(token) {
    if (token === this.#lastRefusedToken) return;
    this.#lastRefusedToken = token;
    // Later, since a listener may set the token at once, and so start another step inside this one.
    setTimeout(() => this.emit("hotseat-token-needed", { reason: token ? "expired" : "missing" }));
  }

  /** @param {string} name @param {object} detail */
  emit(name, detail) {
    this.host.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
  }
}
