// A real `hotseat dev` and a real Chromium, for the tests beside this file.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

const BINARY = process.env.HOTSEAT_BIN ?? fileURLToPath(new URL("../../target/debug/hotseat", import.meta.url));
const PATIENCE_MS = 60_000;

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true, deviceScaleFactor: 2 };

export class Hotseat {
  #directory;
  #env;
  #process;

  /** `env` is added to the server's environment. */
  static async start(env = {}) {
    const hotseat = new Hotseat();
    hotseat.#env = env;
    hotseat.#directory = await mkdtemp(join(tmpdir(), "hotseat-web-"));
    // Under root, Postgres runs as another user.
    await chmod(hotseat.#directory, 0o755);
    hotseat.url = `http://127.0.0.1:${await freePort()}`;
    await hotseat.resume();
    return hotseat;
  }

  /** Starts it again after `halt`, with the same port and data. */
  async resume() {
    const listen = ["--listen", new URL(this.url).host, "--metrics-listen", "127.0.0.1:0"];
    const child = spawn(BINARY, ["dev", "--data-dir", this.#directory, ...listen], {
      env: { ...process.env, ...this.#env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#process = child;
    await new Promise((resolve, reject) => {
      const lines = [];
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on("line", (line) => (line.includes("curl ") ? resolve() : lines.push(line)));
      }
      child.on("error", reject);
      child.on("exit", () => reject(new Error(`hotseat dev ended:\n${lines.join("\n")}`)));
    });
    const settings = await readFile(join(this.#directory, "env"), "utf8");
    const setting = (name) => settings.match(new RegExp(`${name}=['"]?([^'"\\s]+)`))[1];
    this.adminKey = setting("HOTSEAT_ADMIN_KEY");
    this.bookingKey = setting("HOTSEAT_BOOKING_KEY");
  }

  /** Ends the process and keeps its data. */
  async halt() {
    if (this.#process.exitCode !== null || this.#process.signalCode !== null) return;
    this.#process.kill("SIGTERM");
    await once(this.#process, "exit");
  }

  async restart() {
    await this.halt();
    await this.resume();
  }

  async stop() {
    await this.halt();
    await rm(this.#directory, { recursive: true, force: true });
  }

  /** Answers with the JSON body, and fails on a refusal. */
  async call(bearer, method, path, body, headers = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        Authorization: `Bearer ${bearer}`,
        "Idempotency-Key": randomUUID(),
        // A kept connection would be dead after a restart.
        Connection: "close",
        ...(body && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : null;
  }

  admin(method, path, body, headers) {
    return this.call(this.adminKey, method, path, body, headers);
  }

  async fanToken(user = randomUUID()) {
    return (await this.call(this.bookingKey, "POST", "/v1/fan-tokens", {}, { "X-User-Id": user })).token;
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function launchBrowser() {
  const executablePath = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)))
    .find((path) => existsSync(path));
  assert.ok(executablePath, "these tests need chromium on PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * A page with its own storage, closed when the test `t` ends. The test fails if the page throws or breaks its
 * content security policy. `options` are those of Playwright's `newContext`.
 */
export async function openPage(t, browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 900 }, locale: "en-GB", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  await context.exposeFunction("reportViolation", (violation) => faults.push(violation));
  await context.addInitScript(() => {
    document.addEventListener("securitypolicyviolation", (event) => {
      globalThis.reportViolation(`${event.violatedDirective} refused ${event.blockedURI} in ${event.sourceFile}`);
    });
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  // Preloading would fetch style sheets in a way that the page's policy may refuse.
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  assert.deepEqual(found, []);
}
