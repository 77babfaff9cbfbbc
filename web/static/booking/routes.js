// Each step has an address in the URL's hash, which gives the back button and deep links.

const part = encodeURIComponent;

export const routes = {
  home: "#/",
  bookings: "#/bookings",
  /** @param {string} city */
  city: (city) => `#/cities/${part(city)}`,
  /** @param {string} city @param {string} movieId @param {string} [day] */
  movie: (city, movieId, day) => `#/cities/${part(city)}/${part(movieId)}${day ? `/${day}` : ""}`,
  /** @param {string} id */
  show: (id) => `#/shows/${part(id)}`,
  /** @param {string} id */
  booking: (id) => `#/bookings/${part(id)}`,
};

/**
 * The decoded segments of a route, or null if the hash is the host page's own, such as `#footer`.
 * @param {string} hash
 */
export function parseRoute(hash) {
  if (hash === "") return [];
  if (!hash.startsWith("#/")) return null;
  try {
    return hash.slice(2).split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
}
