// The API's messages are written for programmers. These are for fans.

import { ApiError } from "../api.js";

/** @type {Record<string, string>} */
const WORDING = {
  UNAUTHENTICATED: "You need to sign in again.",
  TOKEN_EXPIRED: "Your sign-in has run out. Sign in again to go on.",
  UNKNOWN_PROMO_CODE: "There is no such promo code.",
  PROMO_NOT_USABLE: "That promo code has expired, is used up, or is not for this show.",
  HOLD_ENDED: "Your hold has ended.",
  NOT_ON_SALE: "This show is not on sale.",
  NO_GATEWAY: "Payments are not set up for this show.",
  WAITLIST_NOT_OPEN: "That many seats are still unsold, so there is no waitlist for them. Held seats may come free soon.",
  CANCELLATION_NOT_ALLOWED: "This booking cannot be cancelled here. Please ask the box office.",
  RATE_LIMITED: "Too many tries. Wait a moment, then try again.",
  UNAVAILABLE: "The box office is busy. Try again in a moment.",
};

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof ApiError)) return "Something went wrong. Please try again.";
  return WORDING[error.code] ?? error.message.charAt(0).toUpperCase() + error.message.slice(1);
}

/** @param {unknown} error @param {...string} codes */
export function isRefusal(error, ...codes) {
  return error instanceof ApiError && codes.includes(error.code);
}

export const SIGN_IN_CODES = ["UNAUTHENTICATED", "TOKEN_EXPIRED"];

/** @param {unknown} error */
export function isSignInRefusal(error) {
  return isRefusal(error, ...SIGN_IN_CODES);
}

/** @param {unknown} error */
export function isTemporary(error) {
  return isRefusal(error, "NETWORK", "UNAVAILABLE");
}
