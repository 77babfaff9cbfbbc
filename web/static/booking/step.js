// One visit to one address. Leaving it stops its timers and silences its late answers.

import { Api, ApiError } from "../api.js";
import { el } from "../dom.js";
import { fanOf } from "./fan.js";
import { routes } from "./routes.js";
import { explain, isSignInRefusal, isTemporary } from "./refusals.js";

/** Its events are `token`, when the fan's token is renewed, and `return`, when the fan may be back from paying. */
export class Step extends EventTarget {
  /** Whether it could not load, so that a new token should start it again. */
  isStuck = false;
  #left = new AbortController();
  signal = this.#left.signal;
  #frame;
  #takesFocus;

  /** @param {{frame: import("./frame.js").Frame, api: Api, reopen: () => void, takesFocus: boolean}} parts */
  constructor({ frame, api, reopen, takesFocus }) {
    super();
    this.#frame = frame;
    this.#takesFocus = takesFocus;
    this.api = api;
    /** Without the token: caches can share its answers, and they need no CORS preflight. */
    this.publicApi = new Api(api.base);
    this.fan = fanOf(api.token ?? null);
    this.reopen = reopen;
    const onReturn = () => document.hidden || this.dispatchEvent(new Event("return"));
    document.addEventListener("visibilitychange", onReturn, { signal: this.signal });
    addEventListener("focus", onReturn, { signal: this.signal });
  }

  leave() {
    this.#left.abort();
    this.#frame.freeze();
  }

  /** @param {() => Promise<void>} body */
  async run(body) {
    try {
      await body();
    } catch (error) {
      if (this.signal.aborted) return;
      this.isStuck = true;
      if (isSignInRefusal(error)) this.showSignIn();
      else this.#showFailure(error);
    }
  }

  /** @param {string} token */
  renewToken(token) {
    this.api.token = token;
    this.alert("");
    this.dispatchEvent(new Event("token"));
  }

  /** An attribute of the component. @param {string} name */
  setting(name) {
    return this.#frame.host.getAttribute(name);
  }

  /** @param {string} id @returns {Promise<import("./types.js").Show>} */
  showDetails(id) {
    return this.publicApi.call("GET", `/v1/shows/${encodeURIComponent(id)}/details`);
  }

  /**
   * @param {import("./frame.js").BackLink | undefined} back
   * @param {...import("../dom.js").Child} content with one h1, which gets the focus
   */
  show(back, ...content) {
    if (this.signal.aborted) return;
    this.#frame.show(content, { back, takesFocus: this.#takesFocus });
    // A later view replaces whatever had the focus.
    this.#takesFocus = true;
  }

  showSignIn() {
    this.askForToken();
    this.#showDeadEnd("Sign in to go on", "You are not signed in, or your sign-in has run out.", el("slot", { name: "sign-in" }));
  }

  askForToken() {
    if (!this.signal.aborted) this.#frame.askForToken(this.api.token ?? "");
  }

  /** @param {string} route */
  go(route) {
    if (!this.signal.aborted) location.hash = route;
  }

  /** @param {string} name @param {object} detail */
  emit(name, detail) {
    if (!this.signal.aborted) this.#frame.emit(name, detail);
  }

  /** @param {string} text */
  announce(text) {
    if (!this.signal.aborted) this.#frame.announce(text);
  }

  /** @param {string} text */
  alert(text) {
    if (!this.signal.aborted) this.#frame.alert(text);
  }

  /** @param {unknown} error */
  report(error) {
    if (isSignInRefusal(error)) this.askForToken();
    if (!(error instanceof ApiError)) reportError(error);
    this.alert(explain(error));
  }

  /**
   * A click or submit handler that reports its failure, and ignores a second press while it works.
   * The control is not disabled meanwhile, which would drop the keyboard's focus.
   * @param {() => Promise<unknown>} work
   */
  action(work) {
    let isBusy = false;
    return async (/** @type {Event} */ event) => {
      event.preventDefault();
      if (isBusy) return;
      const control = /** @type {HTMLElement} */ (event.currentTarget);
      isBusy = true;
      control.ariaBusy = "true";
      this.alert("");
      await work().catch((error) => this.report(error));
      control.ariaBusy = null;
      isBusy = false;
    };
  }

  /**
   * Repeats `task` through any outage, until the step is left or `pauseMs` gives null.
   * @param {() => number | null} pauseMs
   * @param {() => Promise<unknown>} task
   */
  async poll(pauseMs, task) {
    let hasFailed = false;
    for (let pause = pauseMs(); pause !== null; pause = pauseMs()) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      if (this.signal.aborted) return;
      try {
        await task();
        if (hasFailed) this.alert("");
        hasFailed = false;
      } catch (error) {
        hasFailed = true;
        if (isTemporary(error)) this.alert("The connection is lost. Trying again…");
        else this.report(error);
      }
    }
  }

  /** @param {unknown} error */
  #showFailure(error) {
    if (error instanceof ApiError && [404, 422].includes(error.status)) {
      this.#showDeadEnd("Not found", "There is nothing at this address, or it belongs to someone else.");
      return;
    }
    if (!(error instanceof ApiError)) reportError(error);
    const retry = el("button", { class: "primary", onclick: this.reopen }, "Try again");
    this.#showDeadEnd("This page did not load", explain(error), retry);
  }

  /** @param {string} title @param {string} text @param {HTMLElement} [remedy] */
  #showDeadEnd(title, text, remedy) {
    this.show(
      { href: routes.home, label: "Start" },
      el("div", { class: "card stack narrow" }, el("h1", {}, title), el("p", { class: "muted" }, text), remedy),
    );
  }
}
