// Where to send the tickets. It is asked before the seats, because it travels with the hold.

import { el } from "../dom.js";
import { recall, remember } from "./memory.js";

/** @param {string} fan */
export function contactForm(fan) {
  /** @param {string} name @param {import("../dom.js").Attributes} attributes */
  const field = (name, attributes) =>
    el("input", {
      ...attributes,
      value: recall(`${name}:${fan}`),
      oninput: (event) => remember(`${name}:${fan}`, event.target.value),
    });
  const email = field("email", { type: "email", autocomplete: "email" });
  const phone = field("phone", { type: "tel", autocomplete: "tel", placeholder: "+91 98765 43210" });

  /** What was typed, even if it is wrong: the server then says so, and no ticket goes astray unnoticed. */
  const value = () => {
    const contact = { email: email.value.trim() || undefined, phone: phone.value.trim() || undefined };
    return contact.email || contact.phone ? contact : undefined;
  };
  const element = el(
    "details",
    { class: "card", open: Boolean(value()) },
    el("summary", {}, "Get tickets by email or text ", el("span", { class: "muted small" }, "(optional)")),
    el("div", { class: "fields" }, el("label", {}, "Email", email), el("label", {}, "Phone, with country code", phone)),
  );
  return { element, value };
}
