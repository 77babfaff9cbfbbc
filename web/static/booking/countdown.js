import { el } from "../dom.js";
import { clockFace } from "./format.js";

const TICK_MS = 200;

/**
 * A timer that reads the deadline anew at each tick, so that it never drifts and follows an extension.
 * @param {import("./step.js").Step} step
 * @param {() => number} msLeft by the server's clock
 * @param {(seconds: number) => void} onSecond called at once, then whenever the figure changes
 */
export function countdown(step, msLeft, onSecond) {
  const timer = el("strong", { role: "timer" });
  let shown = NaN;
  const tick = () => {
    const seconds = Math.max(0, Math.ceil(msLeft() / 1000));
    if (seconds === shown) return;
    shown = seconds;
    timer.textContent = clockFace(seconds);
    onSecond(seconds);
  };
  const interval = setInterval(() => (timer.isConnected && !step.signal.aborted ? tick() : clearInterval(interval)), TICK_MS);
  tick();
  return timer;
}
