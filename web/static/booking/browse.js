// Choosing a city, a movie and a show.

import { el } from "../dom.js";
import { dateOf, dayOf, dotted, money, runningTime, timeOf } from "./format.js";
import { recall, remember } from "./memory.js";
import { routes } from "./routes.js";

/** @import { Step } from "./step.js" */
/** @import { ListedShow, Movie } from "./types.js" */

/** @param {Step} step @param {string} [chosenCity] */
export async function moviesStep(step, chosenCity) {
  /** @type {string[]} */
  const cities = (await wholeList(step, "/v1/cities")).map(({ name }) => name);
  const city = chosenCity ?? cities.find((name) => name === recall("city")) ?? cities[0];
  /** @type {Movie[]} */
  const movies = city ? await wholeList(step, `/v1/cities/${encodeURIComponent(city)}/movies`) : [];
  if (chosenCity) remember("city", chosenCity);
  step.show(
    undefined,
    el("h1", {}, city ? `What's on in ${city}` : "What's on"),
    chips("Cities", cities.map((name) => ({ label: name, href: routes.city(name), isCurrent: name === city }))),
    el("ul", { class: "movies" }, movies.map((movie) => el("li", {}, movieTile(city, movie)))),
    movies.length === 0 && el("p", { class: "notice" }, "Nothing is on at the moment."),
  );
}

/** @param {Step} step @param {string} city @param {string} movieId @param {string} [chosenDate] */
export async function showtimesStep(step, city, movieId, chosenDate) {
  /** @type {ListedShow[]} */
  const shows = await wholeList(step, `/v1/movies/${encodeURIComponent(movieId)}/shows`, { city });
  const back = { href: routes.city(city), label: `All in ${city}` };
  if (shows.length === 0) {
    step.show(back, el("h1", {}, "No shows"), el("p", { class: "notice" }, `This is not on in ${city} at the moment.`));
    return;
  }
  const { movie } = await step.showDetails(shows[0].id);
  const days = groupBy(shows, dateOf);
  const date = chosenDate && days.has(chosenDate) ? chosenDate : dateOf(shows[0]);
  const theatres = groupBy(days.get(date) ?? [], (show) => show.theatre.id);
  const dayLinks = [...days].map(([day, [first]]) => ({
    label: dayOf(first),
    href: routes.movie(city, movieId, day),
    isCurrent: day === date,
  }));
  step.show(
    back,
    el(
      "div",
      { class: "stack tight" },
      el("h1", {}, movie.title),
      el("p", { class: "muted" }, movieFacts(movie)),
      movie.synopsis && el("p", { class: "synopsis" }, movie.synopsis),
    ),
    chips("Days", dayLinks),
    ...[...theatres.values()].map(theatreCard),
    el("p", { class: "muted small" }, "Times are local to the venue."),
  );
}

/** @param {Step} step @param {string} path @param {Record<string, string>} [filters] @returns {Promise<any[]>} */
async function wholeList(step, path, filters = {}) {
  const query = new URLSearchParams({ ...filters, limit: "200" });
  const items = [];
  for (;;) {
    const page = await step.publicApi.call("GET", `${path}?${query}`);
    items.push(...page.items);
    if (!page.next_cursor || step.signal.aborted) return items;
    query.set("cursor", page.next_cursor);
  }
}

/** @param {ListedShow[]} shows @param {(show: ListedShow) => string} keyOf */
function groupBy(shows, keyOf) {
  /** @type {Map<string, ListedShow[]>} */
  const groups = new Map();
  for (const show of shows) {
    const key = keyOf(show);
    groups.set(key, [...(groups.get(key) ?? []), show]);
  }
  return groups;
}

/** @param {string} name @param {{label: string, href: string, isCurrent: boolean}[]} links */
function chips(name, links) {
  return el(
    "nav",
    { class: "row", "aria-label": name },
    links.map(({ label, href, isCurrent }) => el("a", { class: "button chip", href, "aria-current": isCurrent && "true" }, label)),
  );
}

/** @param {Movie} movie */
function movieFacts(movie) {
  return dotted(movie.genre, movie.language, runningTime(movie.duration_min), movie.certificate);
}

/** @param {string} city @param {Movie} movie */
function movieTile(city, movie) {
  // Drawn here, since `poster_url` would load from another host.
  const initial = movie.title.match(/[\p{L}\p{N}]\p{M}*/u)?.[0] ?? "";
  const poster = el("div", { class: "poster", "aria-hidden": "true", "data-initial": initial });
  const hue = [...movie.id].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  poster.style.setProperty("--hue", String(hue));
  return el(
    "a",
    { class: "card tile", href: routes.movie(city, movie.id) },
    poster,
    el("div", { class: "stack tight" }, el("h2", {}, movie.title), el("p", { class: "muted small" }, movieFacts(movie))),
  );
}

/** @param {ListedShow[]} shows of one theatre on one day */
function theatreCard(shows) {
  return el(
    "div",
    { class: "card stack" },
    el("h2", {}, shows[0].theatre.name),
    el("ul", { class: "row" }, shows.map((show) => el("li", {}, showtime(show)))),
  );
}

/** @param {ListedShow} show */
function showtime(show) {
  const cheapest = Math.min(...Object.values(show.prices));
  return el(
    "a",
    { class: "button showtime", href: routes.show(show.id) },
    timeOf(show),
    el("span", { class: "muted small" }, dotted(show.screen_name, show.format, show.language)),
    el("span", { class: "muted small" }, show.status === "OPEN" ? `from ${money(show, cheapest)}` : "Not on sale"),
  );
}
