// Reads an OpenAPI 3.1 document.

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema} [items]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 * @property {unknown[]} [enum]
 * @property {unknown} [default]
 * @property {unknown} [example]
 * @property {string} [format]
 * @property {string} [pattern]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [minLength]
 * @property {number} [maxLength]
 */

/** @typedef {Schema & {name?: string, isNullable?: boolean}} FlatSchema */
/** @typedef {{description?: string, content?: Record<string, {schema?: Schema}>}} Body */
/** @typedef {{name: string, in: string, required?: boolean, description?: string, schema?: Schema}} Parameter */

/**
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} method
 * @property {string} path
 * @property {string} tag
 * @property {string} [summary]
 * @property {string} [description]
 * @property {Record<string, unknown>[]} [security]
 * @property {Parameter[]} [parameters]
 * @property {Body & {required?: boolean}} [requestBody]
 * @property {Record<string, Body>} responses
 */

const METHODS = ["get", "post", "put", "patch", "delete"];

export class OpenApi {
  #document;

  /** @param {any} document */
  constructor(document) {
    this.#document = document;
    /** @type {{description?: string, version: string}} */
    this.info = document.info;
    /** @type {Operation[]} */
    this.operations = Object.entries(document.paths).flatMap(([path, item]) =>
      METHODS.filter((method) => item[method]).map((method) => ({
        ...item[method],
        id: item[method].operationId ?? method + path,
        method: method.toUpperCase(),
        path,
        tag: item[method].tags?.[0] ?? "other",
      })),
    );
  }

  /** @param {Operation} operation @returns {{name: string, description?: string}[]} */
  callers({ security = [] }) {
    const names = security.flatMap((choice) => Object.keys(choice));
    const isPublic = names.length === 0 || security.some((choice) => Object.keys(choice).length === 0);
    if (isPublic) return [{ name: "anyone", description: "No key is needed." }];
    return names.map((name) => ({ name, description: this.#document.components.securitySchemes[name]?.description }));
  }

  /**
   * Follows `$ref`, merges `allOf`, and turns "this or null" into a flag. Only the top level is flattened.
   * @param {Schema} schema
   * @returns {FlatSchema}
   */
  flatten({ $ref, allOf, oneOf, anyOf, ...own }) {
    if ($ref) {
      const name = $ref.slice($ref.lastIndexOf("/") + 1);
      return { ...this.flatten(this.#document.components.schemas[name]), name, ...own };
    }
    if (allOf) {
      const parts = [...allOf.map((part) => this.flatten(part)), own];
      const properties = Object.assign({}, ...parts.map((part) => part.properties));
      return { ...own, type: "object", properties, required: parts.flatMap((part) => part.required ?? []) };
    }
    const choices = oneOf ?? anyOf;
    if (choices) {
      const real = choices.filter(({ type }) => type !== "null");
      const isNullable = real.length < choices.length;
      return { ...(real.length === 1 ? this.flatten(real[0]) : { oneOf: real }), ...own, ...(isNullable && { isNullable }) };
    }
    if (!Array.isArray(own.type)) return own;
    return { ...own, type: own.type.filter((type) => type !== "null").join(" or "), isNullable: own.type.includes("null") };
  }

  /** What a search looks through: an operation's own words, and the names of its fields. @param {Operation} operation */
  searchText({ method, path, id, tag, summary, description, parameters = [], requestBody, responses }) {
    const words = [method, path, id, tag, summary, description, ...parameters.map(({ name }) => name)];
    /** @type {Set<string>} */
    const seen = new Set();
    const collect = (/** @type {Schema | undefined} */ schema) => {
      if (!schema || seen.has(schema.$ref ?? "")) return;
      if (schema.$ref) seen.add(schema.$ref);
      const { properties = {}, items, oneOf = [] } = this.flatten(schema);
      words.push(...Object.keys(properties));
      [...Object.values(properties), items, ...oneOf].forEach(collect);
    };
    // Every call shares the error body, whose fields would match them all.
    const successes = Object.entries(responses).flatMap(([status, body]) => (status.startsWith("2") ? body : []));
    for (const body of [requestBody, ...successes]) {
      for (const { schema } of Object.values(body?.content ?? {})) collect(schema);
    }
    return words.join(" ").toLowerCase();
  }
}
