// Prints how fast the picker opens the demo stadium, and its frame times while seats change.

import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { Hotseat, launchBrowser, PHONE } from "./support.js";

const SHOW = "/v1/shows/stadium-night";
const MOBILE_LINK = { offline: false, latency: 50, downloadThroughput: 10e6 / 8, uploadThroughput: 5e6 / 8 };
/** Pixels for each seat. */
const SCALES = { sections: 1.6, dots: 5, seats: 10, numbers: 21 };

const site = createServer((_, response) => {
  response.setHeader("Content-Type", "text/html");
  response.end(`<!doctype html><meta name="viewport" content="width=device-width">
    <script type="module" src="${hotseat.url}/web/picker.js"></script><hotseat-picker show="stadium-night">`);
}).listen(0, "127.0.0.1");
await once(site, "listening");
const siteUrl = `http://127.0.0.1:${site.address().port}`;
const hotseat = await Hotseat.start({ HOTSEAT_ALLOWED_ORIGINS: siteUrl });
const browser = await launchBrowser();
try {
  const { sections } = await hotseat.admin("GET", `${SHOW}/layout?format=rows`);
  const idsOf = (row) => row.numbers.map((number) => row.id_prefix + number);
  const seats = sections.flatMap((section) => section.rows.flatMap(idsOf));
  // The back of the lower tier has seats on every side.
  const neighbours = idsOf(sections[3].rows.at(-1)).slice(0, 2);
  for (const [device, options] of Object.entries({ desktop: { viewport: { width: 1040, height: 920 } }, phone: PHONE })) {
    for (const link of [undefined, MOBILE_LINK]) {
      const times = [];
      while (times.length < 5) {
        const { page, readyAt } = await open(options, link);
        times.push(readyAt);
        await page.close();
      }
      report(`${device}, first frame, ${link ? "10 Mbit/s and 50 ms" : "loopback"}`, times);
    }
    const { page } = await open(options);
    const stopChanging = changeSeats(seats);
    for (const [level, scale] of Object.entries(SCALES)) {
      report(`${device}, frames of ${level}`, await page.evaluate(timeFrames, { scale, neighbours }));
    }
    await stopChanging();
    await page.close();
  }
} finally {
  await browser.close();
  await hotseat.stop();
  site.close();
}

/** With an empty cache. */
async function open(options, link) {
  const page = await browser.newPage(options);
  if (link) {
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Network.enable");
    await devtools.send("Network.emulateNetworkConditions", link);
  }
  await page.addInitScript(() => {
    globalThis.ready = new Promise((resolve) => document.addEventListener("hotseat-availability", resolve))
      .then(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))))
      .then(() => performance.now());
  });
  await page.goto(siteUrl);
  return { page, readyAt: await page.evaluate(() => globalThis.ready) };
}

/** Moves a block of 300 seats five times a second: 600 changes each time. */
function changeSeats(seats) {
  let isRunning = true;
  const done = (async () => {
    while (isRunning) {
      const first = Math.floor(Math.random() * (seats.length - 300));
      await Promise.all([hotseat.admin("PUT", `${SHOW}/blocks/moving`, { seats: seats.slice(first, first + 300) }), pause(200)]);
    }
  })();
  return () => {
    isRunning = false;
    return done;
  };
}

/** Runs in the page. Zooms a little at every frame, so that each is drawn afresh. */
async function timeFrames({ scale, neighbours }) {
  const picker = document.querySelector("hotseat-picker");
  const [a, b] = neighbours.map((id) => picker.locate(id));
  const zoom = (factor) => {
    const wheel = { clientX: a.x, clientY: a.y, deltaY: -Math.log(factor) / 0.0025 };
    picker.shadowRoot.querySelector(".map canvas").dispatchEvent(new WheelEvent("wheel", wheel));
  };
  zoom(scale / Math.hypot(a.x - b.x, a.y - b.y));
  const times = [];
  for (let frame = 0; frame < 180; frame++) {
    const before = performance.now();
    zoom(frame % 20 < 10 ? 1.005 : 1 / 1.005);
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - before);
  }
  return times;
}

function report(name, times) {
  const at = (share) => times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1].toFixed(0);
  console.log(`${name}: median ${at(0.5)} ms, p95 ${at(0.95)} ms, longest ${at(1)} ms`);
}
