// Keeps a House up to date from the live stream, through restarts, outages and changes of layout.

import { Api, ApiError } from "../api.js";
import { House } from "./house.js";
import { Plan } from "./plan.js";

/** The server sends a comment every 15 s, so a longer silence is a dead connection. */
const LONGEST_SILENCE_MS = 40_000;
const RECONNECT_MS = { first: 500, longest: 5000 };

/**
 * @typedef {object} Watcher
 * @property {(house: House) => void} onHouse at first, and whenever the show is given other seats
 * @property {(seats: number[]) => void} onChange
 * @property {(isLive: boolean) => void} onConnection
 * @property {(error: ApiError) => void} onRefusal trying again would not help, so the feed has ended
 */

export class Feed {
  #api;
  #path;
  #watcher;
  #stopped = new AbortController();
  /** @type {House | undefined} */
  #house;
  #delay = RECONNECT_MS.first;

  /**
   * @param {string} base
   * @param {string} show
   * @param {Watcher} watcher
   */
  constructor(base, show, watcher) {
    // With no token, these need no preflight and a CDN can share them.
    this.#api = new Api(base);
    this.#path = `/v1/shows/${encodeURIComponent(show)}`;
    this.#watcher = watcher;
    this.#run();
  }

  stop() {
    this.#stopped.abort();
  }

  async #run() {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      const error = await this.#follow().catch((error) => error);
      if (signal.aborted) return;
      if (error instanceof ApiError && [404, 422].includes(error.status)) return this.#watcher.onRefusal(error);
      if (error && !(error instanceof ApiError)) reportError(error);
      this.#watcher.onConnection(false);
      await new Promise((resolve) => setTimeout(resolve, this.#delay * (0.5 + Math.random())));
      this.#delay = Math.min(this.#delay * 2, RECONNECT_MS.longest);
    }
  }

  /** One connection. Changes wait in the stream while a layout loads, so none is missed. */
  async #follow() {
    // The first time, all three requests go out together.
    let early = this.#house ? undefined : Promise.all([this.#details(), this.#plan("default")]);
    early?.catch(() => {});
    let isFirst = true;
    const url = `${this.#api.base}${this.#path}/seatmap/stream?format=bitmap`;
    for await (const { name, data } of serverEvents(url, this.#stopped.signal)) {
      const house = this.#house;
      if (name === "change" && house) this.#watcher.onChange(house.applyChange(data));
      if (name !== "snapshot") continue;
      const [details, loaded] = (await early) ?? [house && !isFirst ? house.details : await this.#details()];
      // Versions count for each screen, so the same number on another screen is another layout.
      let plan = house?.details.screen_id === details.screen_id ? house?.plan : loaded;
      if (!plan || plan.version !== data.layout_version) plan = await this.#plan("no-cache");
      if (this.#stopped.signal.aborted || plan.version !== data.layout_version) return;
      [early, isFirst, this.#delay] = [undefined, false, RECONNECT_MS.first];
      if (house?.plan === plan) {
        house.details = details;
        this.#watcher.onChange(house.applySnapshot(data));
      } else {
        this.#house = new House(plan, details, data);
        this.#watcher.onHouse(this.#house);
      }
      this.#watcher.onConnection(true);
    }
  }

  /** @returns {Promise<import("./house.js").Details>} */
  #details() {
    return this.#api.call("GET", `${this.#path}/details`, { cache: this.#house ? "no-cache" : "default" });
  }

  /** @param {RequestCache} cache */
  async #plan(cache) {
    return new Plan(await this.#api.call("GET", `${this.#path}/layout?format=rows`, { cache }));
  }
}

/**
 * Ends when the connection does. EventSource would hide both the status of a refusal and the heartbeat.
 * @param {string} url
 * @param {AbortSignal} stopped
 */
async function* serverEvents(url, stopped) {
  const connection = new AbortController();
  const close = () => connection.abort();
  stopped.addEventListener("abort", close);
  let watchdog = setTimeout(close, LONGEST_SILENCE_MS);
  try {
    const response = await fetch(url, { signal: connection.signal, cache: "no-store" }).catch(() => undefined);
    if (!response?.body) return;
    if (!response.ok) {
      const body = await response.json().catch(() => ({}));
      throw new ApiError(response.status, body.error ?? "UNAVAILABLE", body.message ?? response.statusText, body);
    }
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unread = ""; ; ) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      if (value === undefined) return;
      clearTimeout(watchdog);
      watchdog = setTimeout(close, LONGEST_SILENCE_MS);
      const messages = (unread + value).split("\n\n");
      unread = messages.pop() ?? "";
      for (const message of messages) {
        const [, name, data] = message.match(/(?:^|\n)event: (\w+)\ndata: ([^\n]*)/) ?? [];
        if (name) yield { name, data: JSON.parse(data) };
      }
    }
  } finally {
    clearTimeout(watchdog);
    stopped.removeEventListener("abort", close);
    close();
  }
}
