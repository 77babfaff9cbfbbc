// Draws a schema as a list of fields, with nested ones behind disclosures.

import { el } from "../dom.js";
import { disclosure, prose } from "./widgets.js";

/** @import { FlatSchema, OpenApi, Schema } from "./openapi.js" */

/** A whole body. @param {OpenApi} api @param {Schema} schema */
export function schemaView(api, schema) {
  const flat = api.flatten(schema);
  return el("div", {}, prose(flat.description), members(api, innermost(api, flat)) ?? el("p", {}, typeName(api, flat)));
}

/**
 * @param {OpenApi} api
 * @param {string} name
 * @param {Schema} schema
 * @param {{isRequired?: boolean, place?: string}} [usage] `place` is where a parameter goes
 * @returns {HTMLElement}
 */
export function field(api, name, schema, { isRequired, place } = {}) {
  const flat = api.flatten(schema);
  const inner = innermost(api, flat);
  const count = Object.keys(inner.properties ?? inner.oneOf ?? {}).length;
  const noun = `${inner.properties ? "field" : "form"}${count === 1 ? "" : "s"}`;
  return el(
    "li",
    {},
    el(
      "div",
      { class: "signature" },
      el("code", { class: "name" }, name),
      el("span", { class: "muted" }, typeName(api, flat), place && `, in the ${place}`),
      isRequired && el("span", { class: "required" }, "required"),
    ),
    prose(flat.description),
    prose(constraints(inner)),
    count > 0 && disclosure({ class: "nested" }, [`${count} ${noun}`], () => [members(api, inner)]),
  );
}

/** @param {OpenApi} api @param {FlatSchema} schema */
function members(api, { properties, required = [], oneOf }) {
  const fields = properties
    ? Object.entries(properties)
        .sort(([a], [b]) => Number(required.includes(b)) - Number(required.includes(a)))
        .map(([name, schema]) => field(api, name, schema, { isRequired: required.includes(name) }))
    : oneOf?.map((schema, index) => field(api, index === 0 ? "either" : "or", schema));
  return fields && el("ul", { class: "fields" }, fields);
}

/** What an array or a map holds. @param {FlatSchema} schema */
function elementOf({ items, additionalProperties }) {
  return items ?? (typeof additionalProperties === "object" ? additionalProperties : undefined);
}

/** @param {OpenApi} api @param {FlatSchema} schema @returns {FlatSchema} */
function innermost(api, schema) {
  const element = !schema.properties && elementOf(schema);
  return element ? innermost(api, api.flatten(element)) : schema;
}

/** @param {OpenApi} api @param {FlatSchema} schema @returns {string} */
function typeName(api, schema) {
  const element = !schema.properties && elementOf(schema);
  let name = String(schema.type ?? "any");
  if (element) name = `${schema.items ? "array" : "map"} of ${typeName(api, api.flatten(element))}`;
  else if (schema.oneOf) name = schema.oneOf.map((choice) => typeName(api, api.flatten(choice))).join(" or ");
  else if (schema.properties && schema.name) name = schema.name;
  else if (schema.format && schema.type === "string") name += ` (${schema.format})`;
  return schema.isNullable ? `${name} or null` : name;
}

/** @param {FlatSchema} schema */
function constraints(schema) {
  const quote = (/** @type {unknown} */ value) => `\`${JSON.stringify(value)}\``;
  return [
    schema.enum && `One of ${schema.enum.map(quote).join(", ")}.`,
    range(schema.minimum, schema.maximum, ""),
    range(schema.minLength, schema.maxLength, " characters"),
    schema.pattern && `Matches \`${schema.pattern}\`.`,
    schema.default !== undefined && `By default ${quote(schema.default)}.`,
    schema.example !== undefined && `For example ${quote(schema.example)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {number | undefined} least @param {number | undefined} most @param {string} unit */
function range(least, most, unit) {
  if (least === undefined) return most !== undefined && `At most ${most}${unit}.`;
  return most === undefined ? `At least ${least}${unit}.` : `${least} to ${most}${unit}.`;
}
