// Calls hotseat's HTTP API as a fan.

const RETRY_DELAYS_MS = [300, 700, 1500, 3000];
const LONGEST_RETRY_AFTER_MS = 5000;
const TIMEOUT_MS = 15_000;
/** A proxy answers 502 or 504 while the server behind it restarts. */
const TRY_AGAIN = [502, 503, 504];

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came
   * @param {string} code
   * @param {string} message
   * @param {any} [body]
   */
  constructor(status, code, message, body = {}) {
    super(message);
    this.name = "ApiError";
    this.status = status;
    this.code = code;
    this.body = body;
  }

  /** Whether the call may have taken effect all the same. */
  get isInDoubt() {
    return this.status === 0 || this.status >= 500;
  }
}

/** @typedef {{body?: unknown, headers?: Record<string, string>, key?: string, cache?: RequestCache}} CallOptions */

export class Api {
  /** @type {number | undefined} The server's time minus `performance.now()`. */
  #clockOffset;

  /**
   * @param {string} base such as `https://hotseat.example`
   * @param {string | null} [token] a fan token
   */
  constructor(base, token) {
    this.base = base.replace(/\/+$/, "");
    this.token = token;
  }

  /**
   * Answers with the JSON body, or null if there is none. `key` is the Idempotency-Key.
   * @param {string} method
   * @param {string} path
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  async call(method, path, options = {}) {
    const text = await this.#request(method, path, options, (response) => response.text());
    return text ? JSON.parse(text) : null;
  }

  /** @param {string} path */
  async blob(path) {
    return this.#request("GET", path, {}, (response) => response.blob());
  }

  /** The server's time in ms, to about a second. It is the device's until an uncached answer has come. */
  now() {
    return this.#clockOffset === undefined ? Date.now() : this.#clockOffset + performance.now();
  }

  /**
   * @template Body
   * @param {string} method
   * @param {string} path
   * @param {CallOptions} options
   * @param {(response: Response) => Promise<Body>} read
   * @returns {Promise<Body>}
   */
  async #request(method, path, options, read) {
    for (let attempt = 0; ; attempt++) {
      let error;
      let retryAfterMs = 0;
      try {
        const response = await this.#send(method, path, options);
        if (response.ok) return await read(response);
        retryAfterMs = Math.min(Number(response.headers.get("Retry-After")) * 1000 || 0, LONGEST_RETRY_AFTER_MS);
        error = await refusal(response);
      } catch {
        error = new ApiError(0, "NETWORK", "The server cannot be reached. Check your connection and try again.");
      }
      const mayPass = error.status === 0 || TRY_AGAIN.includes(error.status);
      if (!mayPass || attempt === RETRY_DELAYS_MS.length) throw error;
      // The jitter keeps a crowd that failed together from returning together.
      const delay = Math.max(RETRY_DELAYS_MS[attempt], retryAfterMs) * (1 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {CallOptions} options
   */
  async #send(method, path, { body, headers, key, cache }) {
    const sentAt = performance.now();
    const timeout = new AbortController();
    // Only the wait for headers is limited: a large layout may take long on a slow link.
    const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
    const response = await fetch(this.base + path, {
      method,
      headers: {
        ...(this.token && { Authorization: `Bearer ${this.token}` }),
        ...(key && { "Idempotency-Key": key }),
        ...(body !== undefined && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: body === undefined ? undefined : JSON.stringify(body),
      cache,
      signal: timeout.signal,
    }).finally(() => clearTimeout(timer));
    if (method !== "GET" || !/max-age=[1-9]|public/.test(response.headers.get("Cache-Control") ?? "")) {
      this.#setClock(Date.parse(response.headers.get("Date") ?? ""), sentAt);
    }
    return response;
  }

  /**
   * A Date header has whole seconds, so it gives only a range for the offset. Moving no further than into
   * that range keeps a countdown from jumping at every answer.
   * @param {number} date
   * @param {number} sentAt
   */
  #setClock(date, sentAt) {
    if (Number.isNaN(date)) return;
    const [least, most] = [date - performance.now(), date + 1000 - sentAt];
    this.#clockOffset = Math.min(Math.max(this.#clockOffset ?? least + 500, least), most);
  }
}

/** @param {Response} response */
async function refusal(response) {
  const body = (await response.json().catch(() => null)) ?? {};
  const code = body.error ?? (TRY_AGAIN.includes(response.status) ? "UNAVAILABLE" : `HTTP_${response.status}`);
  return new ApiError(response.status, code, body.message ?? `The server answered ${response.status}.`, body);
}

/** @type {Map<string, Intl.NumberFormat>} Making a formatter costs far more than using one. */
const moneyFormats = new Map();

/**
 * @param {number} amount in the currency's minor unit
 * @param {string} currency
 * @param {number} decimals the server's, since browsers differ from ISO 4217 on some currencies
 */
export function formatMoney(amount, currency, decimals) {
  const value = amount / 10 ** decimals;
  const digits = Number.isInteger(value) ? 0 : decimals;
  const name = `${currency} ${digits}`;
  const format =
    moneyFormats.get(name) ??
    new Intl.NumberFormat(undefined, {
      style: "currency",
      currency,
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    });
  moneyFormats.set(name, format);
  return format.format(value);
}

/** An Idempotency-Key. `crypto.randomUUID` would need https. */
export function newKey() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
