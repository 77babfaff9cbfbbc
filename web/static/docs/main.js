// The API docs page: the calls of /openapi.json by topic, with search and deep links.

import { el, fill } from "../dom.js";
import { OpenApi } from "./openapi.js";
import { operationView } from "./operation.js";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {OpenApi} api @param {string} tag */
function topicOf(api, tag) {
  const title = tag.charAt(0).toUpperCase() + tag.slice(1);
  const calls = api.operations
    .filter((operation) => operation.tag === tag)
    .map((operation) => ({ view: operationView(api, operation), text: api.searchText(operation) }));
  return {
    calls,
    section: el("section", { id: `topic-${tag}` }, el("h2", {}, title), calls.map(({ view }) => view)),
    link: el("li", {}, el("a", { href: `#topic-${tag}` }, title)),
  };
}

/** @param {ReturnType<typeof topicOf>[]} topics */
function applySearch(topics) {
  const words = search.value.toLowerCase().split(/\s+/);
  let found = 0;
  for (const { calls, section, link } of topics) {
    for (const { view, text } of calls) view.hidden = !words.every((word) => text.includes(word));
    const matches = calls.filter(({ view }) => !view.hidden).length;
    section.hidden = link.hidden = matches === 0;
    found += matches;
  }
  fill(byId("found"), found === 0 ? "No call matches" : `${found} call${found === 1 ? "" : "s"}`);
}

/** @param {ReturnType<typeof topicOf>[]} topics */
function followAddress(topics) {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.hidden) {
    search.value = "";
    applySearch(topics);
  }
  if (target instanceof HTMLDetailsElement) {
    target.open = true;
    target.querySelector("summary")?.focus();
  }
  target?.scrollIntoView();
}

/** @param {OpenApi} api */
function draw(api) {
  const topics = [...new Set(api.operations.map(({ tag }) => tag))].sort().map((tag) => topicOf(api, tag));
  fill(byId("about"), [api.info.description, `version ${api.info.version}`].filter(Boolean).join(" · "));
  fill(byId("topics"), topics.map(({ link }) => link));
  fill(byId("operations"), topics.map(({ section }) => section));
  search.addEventListener("input", () => applySearch(topics));
  addEventListener("hashchange", () => followAddress(topics));
  applySearch(topics);
  followAddress(topics);
}

const response = await fetch("/openapi.json").catch(() => null);
if (response?.ok) draw(new OpenApi(await response.json()));
else fill(byId("found"), "/openapi.json did not load. Reload to try again.");
