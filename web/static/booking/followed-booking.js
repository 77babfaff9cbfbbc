// A booking, kept up to date. Payments settle by webhook, so only asking shows how one went.

/** @import { Step } from "./step.js" */
/** @import { BookingRecord } from "./types.js" */

const POLL_MS = 2000;
const QUIET_POLL_MS = 9000;

export class FollowedBooking {
  onChange = () => {};
  #step;
  #readsSent = 0;
  #newestRead = 0;
  #readAt = performance.now();

  /** @param {Step} step @param {BookingRecord} booking */
  constructor(step, booking) {
    this.#step = step;
    this.current = booking;
    this.path = `/v1/bookings/${booking.booking_id}`;
  }

  get openPayment() {
    return this.current.payments.findLast(({ status }) => status === "OPEN");
  }

  msLeft() {
    return Date.parse(this.current.hold_expires_at) - this.#step.api.now();
  }

  follow() {
    // A failure here loses nothing: the webhook and the next poll do the same job.
    const check = () => this.checkPayment().catch(() => {});
    this.#step.addEventListener("return", check);
    // A gateway that redirects brings the fan back with a fresh page.
    if (this.openPayment) check();
    this.#step.poll(
      () => POLL_MS,
      async () => this.#isDue() && this.refresh(),
    );
  }

  async refresh() {
    const read = ++this.#readsSent;
    const booking = await this.#step.api.call("GET", this.path);
    if (read < this.#newestRead || this.#step.signal.aborted) return;
    this.#newestRead = read;
    this.#readAt = performance.now();
    this.current = booking;
    this.onChange();
  }

  /** @param {string} method @param {string} action such as `release` @param {import("../api.js").CallOptions} [options] */
  async change(method, action, options) {
    const answer = await this.#step.api.call(method, `${this.path}/${action}`, options);
    await this.refresh();
    return answer;
  }

  async checkPayment() {
    const payment = this.openPayment;
    if (payment) await this.#step.api.call("POST", `/v1/payments/${payment.payment_id}/check`);
    await this.refresh();
  }

  #isDue() {
    const { status, refunds } = this.current;
    const isHeld = status === "PENDING_PAYMENT";
    if (isHeld && (this.openPayment || this.msLeft() <= 0)) return true;
    const mayChange = isHeld || this.openPayment || refunds.some((refund) => refund.status === "PENDING");
    return mayChange && !document.hidden && performance.now() - this.#readAt >= QUIET_POLL_MS;
  }
}
