// What must survive a reload. Where the browser refuses storage, it lasts as long as the page.

/** @type {Map<string, string>} */
const fallback = new Map();

/** @param {string} name */
export function recall(name) {
  try {
    return fallback.get(name) ?? sessionStorage.getItem(`hotseat:${name}`);
  } catch {
    return null;
  }
}

/** @param {string} name @param {string} value */
export function remember(name, value) {
  try {
    sessionStorage.setItem(`hotseat:${name}`, value);
  } catch {
    fallback.set(name, value);
  }
}

/** @param {string} name */
export function forget(name) {
  fallback.delete(name);
  try {
    sessionStorage.removeItem(`hotseat:${name}`);
  } catch {
    // Then nothing was stored.
  }
}
