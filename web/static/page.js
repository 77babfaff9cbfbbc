// Hosts <hotseat-booking> on hotseat's own page, and finds it a fan token.

import "./booking.js";
import { fanOf } from "./booking/fan.js";
import { forget, recall, remember } from "./booking/memory.js";
import { el, fill } from "./dom.js";

const TOKEN = "fan-token";
const DEMO_TOKEN_GAP_MS = 10_000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const booking = el(
  "hotseat-booking",
  {},
  el("p", { slot: "payment", id: "no-gateway", hidden: true }, "This page has no card form. Pay on the operator's site."),
  el("p", { slot: "captcha" }, "This page cannot show that check. Join the queue on the operator's site."),
);
let askedForDemoTokenAt = -Infinity;

/** Takes `token=` out of the address at once, so that it is not bookmarked or shared. */
function takeTokenFromAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (!fields.has("token")) return null;
  const show = fields.get("show");
  history.replaceState(null, "", show ? `#/shows/${encodeURIComponent(show)}` : "#/");
  return fields.get("token");
}

/** @returns {Promise<string | null>} null unless the server is `hotseat dev` */
async function demoToken() {
  // A server that refuses its own fresh tokens must not be asked in a loop.
  if (performance.now() - askedForDemoTokenAt < DEMO_TOKEN_GAP_MS) return null;
  askedForDemoTokenAt = performance.now();
  try {
    const response = await fetch("/demo/fan-token", { method: "POST" });
    return response.ok ? (await response.json()).token : null;
  } catch {
    return null;
  }
}

/** @param {string | null} token */
function signIn(token) {
  if (token) remember(TOKEN, token);
  else forget(TOKEN);
  booking.setAttribute("token", token ?? "");
  fill(byId("fan"), token && `Signed in as ${fanOf(token)}`);
  fill(
    byId("page-notice"),
    !token && "You can browse, but you are not signed in. Signing in is up to the operator: start from their site to book.",
  );
}

// Added before the component's own listener, which then sees the cleaned address.
addEventListener("hashchange", () => {
  const token = takeTokenFromAddress();
  if (token) signIn(token);
});
booking.addEventListener("hotseat-token-needed", async () => signIn(await demoToken()));
booking.addEventListener("hotseat-step", (event) => {
  document.title = `${/** @type {CustomEvent} */ (event).detail.title} · hotseat`;
});
booking.addEventListener("hotseat-checkout", (event) => {
  byId("no-gateway").hidden = Boolean(/** @type {CustomEvent} */ (event).detail.checkout.sandbox_url);
});

signIn(takeTokenFromAddress() ?? recall(TOKEN) ?? (await demoToken()));
byId("page").append(booking);
