// The picker's style sheet. It is a module so that an operator's page needs to allow only scripts from hotseat.

import { styleSheet } from "../dom.js";

export const styles = styleSheet(`
:host {
  display: block;
  color-scheme: light dark;
  container-type: inline-size;
}
:host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; }
p, ul { margin: 0; padding: 0; }

.picker {
  --surface: var(--hotseat-surface, light-dark(#ffffff, #1c1e23));
  --accent: var(--hotseat-accent, light-dark(#b53c0a, #ff9a62));
  --on-accent: var(--hotseat-on-accent, light-dark(#ffffff, #1c1005));
  --floor: light-dark(#f6f7f9, #15161a);
  --text: light-dark(#171a21, #eef0f5);
  --muted: light-dark(#596170, #a2aab9);
  --line: light-dark(#dde1e8, #33363e);
  --edge: light-dark(#868e9d, #6c7587);
  --taken: light-dark(#d9dce3, #393c45);
  --danger: light-dark(#be123c, #fb7185);
  --good: light-dark(#15803d, #4ade80);
  --pitch: light-dark(#b5dcb9, #21482f);
  --category-0: light-dark(#2f74e0, #5b9cf8);
  --category-1: light-dark(#0d9479, #25b899);
  --category-2: light-dark(#9455e0, #b183f5);
  --category-3: light-dark(#b98100, #d6a21c);
  --category-4: light-dark(#d6488f, #ee77b2);
  --category-5: light-dark(#5f8f14, #8fbd3a);
  --category-6: light-dark(#64748b, #94a3b8);
  position: relative;
  border: 1px solid var(--line);
  border-radius: 14px;
  background: var(--surface);
  color: var(--text);
  font-size: 0.9375rem;
  line-height: 1.35;
  font-family: var(--hotseat-font, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere;
}
.waiting { display: grid; place-items: center; min-height: 20rem; padding: 1rem; color: var(--muted); }
.connection { position: absolute; z-index: 2; inset: -0.8em 0 auto; width: fit-content; margin: auto; }
.connection:not(:empty) {
  padding: 0.2em 0.9em;
  border-radius: 1em;
  background: var(--text);
  color: var(--surface);
  font-size: 0.8125rem;
}
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
small { color: var(--muted); font-size: 0.8125rem; }

button, select {
  min-height: 2.5rem;
  padding: 0 0.9rem;
  border: 1px solid var(--edge);
  border-radius: 9px;
  background: var(--surface);
  color: inherit;
  font: inherit;
}
select { width: 100%; padding: 0 0.5rem; }
button { font-weight: 600; cursor: pointer; touch-action: manipulation; }
button:hover { background: var(--floor); }
button[aria-disabled="true"] { opacity: 0.45; cursor: default; }
input { accent-color: var(--accent); width: 1.15rem; height: 1.15rem; margin: 0; }
:focus-visible { outline: 2px solid var(--text); outline-offset: 2px; }
.primary, .primary:hover {
  min-height: 2.875rem;
  padding: 0 1.5rem;
  border-color: transparent;
  background: var(--accent);
  color: var(--on-accent);
  white-space: nowrap;
}
.primary[aria-disabled="true"] { background: var(--line); color: var(--muted); opacity: 1; }
.primary.busy { cursor: progress; }

.fields { display: flex; flex-wrap: wrap; align-items: end; gap: 0.6rem 0.75rem; }
.fields > div { min-width: 5rem; max-width: 16rem; }
.fields > div > label { display: block; margin-bottom: 0.15rem; color: var(--muted); font-size: 0.8125rem; }
.check { display: flex; align-items: center; gap: 0.45rem; min-height: 2.5rem; }
.best { padding: 0.75rem 1rem 0.9rem; }
.best button { margin-left: auto; }

.frame { border-block: 1px solid var(--line); background: var(--floor); }
.toolbar { display: flex; align-items: center; gap: 0.35rem; padding: 0.5rem 1rem 0.25rem; }
.toolbar button { flex: none; min-height: 2.25rem; padding: 0 0.7rem; border-color: var(--line); font-size: 0.8125rem; }
.toolbar .sign { width: 2.25rem; padding: 0; font-size: 1.15rem; }
.hint { flex: 1; overflow: hidden; font-weight: 600; text-overflow: ellipsis; white-space: nowrap; }
.map {
  position: relative;
  width: 100%;
  min-height: min(20rem, 70svh);
  max-height: var(--hotseat-map-height, min(66svh, 44rem));
  overflow: hidden;
  outline-offset: -2px;
  user-select: none;
  -webkit-tap-highlight-color: transparent;
}
/* Until the map is zoomed, a finger on it scrolls the page. */
.map canvas { position: absolute; width: 100%; height: 100%; touch-action: pan-y; }
.map.zoomed canvas { touch-action: none; cursor: grab; }
.map.pointing canvas { cursor: pointer; }
.tooltip, .keys { position: absolute; border-radius: 8px; font-size: 0.8125rem; pointer-events: none; }
.tooltip { max-width: 90%; padding: 0.4rem 0.65rem; background: var(--text); color: var(--surface); }
.tooltip strong { display: block; }
.keys { display: none; right: 4px; bottom: 4px; left: 4px; background: var(--floor); color: var(--muted); text-align: center; }
.map:focus-visible .keys { display: block; }

.legend { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.6rem 2rem; padding: 0.8rem 1rem; }
.legend ul { display: flex; flex-wrap: wrap; gap: 0.45rem 1.25rem; list-style: none; }
.legend li { display: flex; align-items: center; gap: 0.45rem; }
.legend canvas { flex: none; width: 22px; height: 22px; }
.categories small { display: block; }
.legend .states { column-gap: 0.85rem; color: var(--muted); font-size: 0.8125rem; }
.states canvas { width: 18px; height: 18px; }

.list { padding: 0 1rem 0.4rem; }
summary { width: fit-content; padding: 0.35rem 0; color: var(--muted); font-size: 0.875rem; cursor: pointer; }
.seats { display: flex; flex-wrap: wrap; gap: 0.35rem; padding: 0.75rem 0 0.5rem; }
.seats label {
  display: flex;
  align-items: center;
  gap: 0.4rem;
  min-width: 4rem;
  min-height: 2.5rem;
  padding: 0 0.55rem;
  border: 1px solid var(--line);
  border-radius: 9px;
}
.seats label:has([aria-disabled="true"]:not(:checked)) { background: var(--floor); color: var(--muted); text-decoration: line-through; }
.seats [aria-disabled="true"] { opacity: 0.35; }
.map, .seats input, summary { scroll-margin-bottom: 8rem; }

.basket {
  position: sticky;
  bottom: 0;
  padding: 0.75rem 1rem;
  border-top: 1px solid var(--line);
  border-radius: 0 0 13px 13px;
  background: var(--surface);
}
.basket:not(:has(.chips button, .notice p, .sale-note:not(:empty))) { position: static; }
.bar { display: flex; align-items: center; gap: 0.5rem 1rem; }
.total { flex: none; }
.total strong { display: block; font-size: 1.15rem; }
.chips { display: flex; flex: 1; flex-wrap: wrap; gap: 0.35rem; min-width: 0; }
.chips button { flex: none; min-height: 2rem; padding: 0 0.65rem; border-color: var(--line); border-radius: 1rem; font-size: 0.8125rem; }
.chips button::after { content: "×"; margin-left: 0.4em; color: var(--muted); }
.notice { --tone: var(--muted); display: flex; flex-wrap: wrap; gap: 0.5rem; }
.notice[data-tone="bad"] { --tone: var(--danger); }
.notice[data-tone="good"] { --tone: var(--good); }
.notice p { flex: 1 0 100%; }
.notice:not(:empty), .sale-note:not(:empty) {
  margin-bottom: 0.75rem;
  padding: 0.6rem 0.8rem;
  border: 1px solid color-mix(in srgb, var(--tone, var(--muted)) 45%, var(--surface));
  border-radius: 9px;
  background: color-mix(in srgb, var(--tone, var(--muted)) 9%, var(--surface));
}

@container (max-width: 30rem) {
  .fields > div { flex: 1 1 40%; max-width: none; }
  .map { min-height: min(22rem, 70svh); }
  .categories li { flex: 1 0 40%; font-size: 0.875rem; }
  .legend .states { column-gap: 0.6rem; font-size: 0.75rem; }
  .states li { gap: 0.25rem; }
  .notice button { flex: 1 1 auto; padding: 0 0.5rem; font-size: 0.8125rem; }
  .bar { flex-wrap: wrap; justify-content: space-between; }
  .chips { flex: 1 0 100%; flex-wrap: nowrap; order: -1; overflow-x: auto; }
  .chips:empty { display: none; }
}
`);
