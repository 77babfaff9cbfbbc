// Draws one call: who may make it, what it takes and what it answers.

import { el } from "../dom.js";
import { field, schemaView } from "./schema.js";
import { disclosure, prose } from "./widgets.js";

/** @import { Body, OpenApi, Operation } from "./openapi.js" */

/** @type {Record<string, string>} For answers that the document does not describe. */
const STATUS_NAMES = { 200: "OK", 201: "Created", 204: "No content", 304: "Not modified" };

/** @param {OpenApi} api @param {Operation} operation */
export function operationView(api, operation) {
  const { id, method, path, summary } = operation;
  const title = [
    el("span", { class: `method ${method.toLowerCase()}` }, method),
    " ",
    el("code", { class: "path" }, path),
    " ",
    el("span", { class: "muted" }, summary?.replaceAll("`", "")),
  ];
  return disclosure({ id, class: "operation" }, title, () => particulars(api, operation));
}

/** @param {OpenApi} api @param {Operation} operation */
function particulars(api, operation) {
  const { id, description, parameters = [], requestBody, responses } = operation;
  const callers = api
    .callers(operation)
    .map((caller) => el("li", { class: "signature" }, el("strong", {}, caller.name), " ", prose(caller.description)));
  const parameterFields = parameters.map(({ name, schema, description, required, in: place }) =>
    field(api, name, { ...schema, ...(description && { description }) }, { isRequired: required, place }),
  );
  const answers = Object.entries(responses).map(([status, body], index) => {
    const label = [el("strong", {}, status), " ", body.description?.replaceAll("`", "") || STATUS_NAMES[status]];
    if (!body.content) return el("p", { class: "answer" }, label);
    return disclosure({ class: "answer", open: index === 0 }, label, () => bodyViews(api, body));
  });
  return [
    prose(description),
    ...part("Who may call", [el("ul", {}, callers)]),
    ...part("Parameters", parameters.length > 0 ? [el("ul", { class: "fields" }, parameterFields)] : []),
    ...part(requestBody?.required ? "Body" : "Body (optional)", bodyViews(api, requestBody ?? {})),
    ...part("Answers", answers),
    el("p", { class: "permalink" }, el("a", { href: `#${id}` }, "Link to this call")),
  ];
}

/** @param {string} title @param {HTMLElement[]} content */
function part(title, content) {
  return content.length > 0 ? [el("h3", {}, title), ...content] : [];
}

/** @param {OpenApi} api @param {Body} body */
function bodyViews(api, { content = {} }) {
  return Object.entries(content).map(([mediaType, { schema }]) =>
    el("div", {}, mediaType !== "application/json" && el("p", {}, el("code", {}, mediaType)), schema && schemaView(api, schema)),
  );
}
