/**
 * The user that a fan token names, or "" without a readable one. It only keeps one fan's
 * remembered things from another's: the server is what checks the token.
 * @param {string | null} token
 * @returns {string}
 */
export function fanOf(token) {
  try {
    const claims = atob((token ?? "").split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/") ?? "");
    return JSON.parse(claims).sub ?? "";
  } catch {
    return "";
  }
}
