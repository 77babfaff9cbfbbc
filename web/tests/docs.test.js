import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Hotseat, PHONE, assertAccessible, launchBrowser, openPage } from "./support.js";

let hotseat, browser;

before(async () => {
  hotseat = await Hotseat.start();
  browser = await launchBrowser();
});

after(async () => {
  await browser?.close();
  await hotseat?.stop();
});

async function openDocs(t, hash = "", options = {}) {
  const page = await openPage(t, browser, options);
  await page.goto(`${hotseat.url}/docs${hash}`);
  await page.locator(".operation").first().waitFor();
  return page;
}

test("every call is listed, and every schema in it can be drawn", async (t) => {
  const page = await openDocs(t);
  const { paths } = await (await fetch(`${hotseat.url}/openapi.json`)).json();
  assert.equal(await page.locator(".operation").count(), Object.values(paths).flatMap(Object.keys).length);

  const closed = page.locator("details:not([open])");
  while ((await closed.count()) > 0) {
    await closed.evaluateAll((all) => all.forEach((details) => (details.open = true)));
    await page.waitForFunction(() => !document.querySelector("details[open]:not(:has(> div))"));
  }
  assert.doesNotMatch(await page.locator("main").textContent(), /undefined|\[object |\$ref/);
});

test("a deep link opens a call, with its callers, parameters and nested fields", async (t) => {
  const page = await openDocs(t, "#hold_seats");
  const call = page.locator("#hold_seats");
  await call.getByText("fan", { exact: true }).waitFor();
  await call.getByText("Idempotency-Key", { exact: true }).waitFor();
  const contact = call.getByRole("listitem").filter({ has: page.getByText("contact", { exact: true }) });
  await contact.locator("summary").click();
  await contact.getByText("whatsapp", { exact: true }).waitFor();
});

test("search goes by words and by the names of fields", async (t) => {
  const page = await openDocs(t);
  await page.getByLabel("Search").fill("POST captcha_token");
  assert.deepEqual(await page.locator(".operation:visible").evaluateAll((all) => all.map(({ id }) => id)), ["join_room"]);
  await page.getByLabel("Search").fill("no such thing anywhere");
  await page.getByText("No call matches").waitFor();
});

for (const [colorScheme, device] of [["light", {}], ["dark", PHONE]]) {
  test(`the docs are accessible in ${colorScheme}`, async (t) => {
    const page = await openDocs(t, "#hold_seats", { colorScheme, ...device });
    await page.getByText("Who may call").waitFor();
    await assertAccessible(page);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= document.documentElement.clientWidth));
  });
}
