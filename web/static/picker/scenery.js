// Draws the screen, stage or pitch.

/**
 * @param {CanvasRenderingContext2D} pen set to CSS pixels
 * @param {import("./stage.js").Stage} stage
 * @param {import("./camera.js").Camera} camera
 * @param {import("./palette.js").Palette} palette
 */
export function drawStage(pen, stage, camera, palette) {
  const { x, y } = camera.toScreen(stage.centre);
  const [width, depth] = [stage.width * camera.view.scale, stage.depth * camera.view.scale];
  pen.save();
  pen.translate(x, y);
  pen.rotate(stage.angle);
  ({ screen: drawScreen, stage: drawPlatform, pitch: drawPitch })[stage.kind](pen, width, depth, palette);
  if (stage.angle === Math.PI) pen.rotate(Math.PI);
  pen.font = `600 ${Math.min(Math.max(depth / 4, 10), 14)}px ${palette.fontFamily}`;
  pen.letterSpacing = "3px";
  pen.fillStyle = stage.kind === "screen" ? palette.muted : palette.text;
  pen.fillText(stage.label.toUpperCase(), 0, stage.kind === "screen" ? 3 : 1);
  pen.restore();
}

/** @typedef {(pen: CanvasRenderingContext2D, width: number, depth: number,
 *   palette: import("./palette.js").Palette) => void} Draw */

/** @type {Draw} */
function drawScreen(pen, width, depth, palette) {
  const curve = new Path2D(`M${-width / 2} 0Q0 ${-depth} ${width / 2} 0`);
  const beam = new Path2D(curve);
  beam.lineTo(width * 0.53, depth);
  beam.lineTo(-width * 0.53, depth);
  const light = pen.createLinearGradient(0, -depth / 2, 0, depth);
  light.addColorStop(0, palette.line);
  light.addColorStop(1, palette.floor);
  pen.fillStyle = light;
  pen.fill(beam);
  Object.assign(pen, { strokeStyle: palette.muted, lineWidth: 3, lineCap: "round" }).stroke(curve);
}

/** @type {Draw} */
function drawPlatform(pen, width, depth, palette) {
  pen.beginPath();
  pen.roundRect(-width / 2, -depth / 2, width, depth, [4, 4, Math.min(depth / 2, 24), Math.min(depth / 2, 24)]);
  pen.fillStyle = palette.line;
  pen.fill();
}

/** @type {Draw} */
function drawPitch(pen, width, depth, palette) {
  pen.beginPath();
  pen.roundRect(-width / 2, -depth / 2, width, depth, depth / 16);
  pen.fillStyle = palette.pitch;
  pen.fill();
  const [x, y] = [width / 2 - depth / 16, depth / 2 - depth / 16];
  pen.beginPath();
  pen.arc(0, 0, depth / 8, 0, 2 * Math.PI);
  pen.rect(-x, -y, x, 2 * y);
  pen.rect(0, -y, x, 2 * y);
  for (const end of [-1, 1]) pen.rect(end * x, -y * 0.55, -end * x * 0.3, y * 1.1);
  Object.assign(pen, { strokeStyle: palette.floor, lineWidth: Math.max(depth / 120, 1) }).stroke();
}
