// Memory over time, and buffers by offset and lifetime. Both show the steps in
// [chart.from, chart.to).

const MARGIN = { left: 72, right: 12, top: 22, bottom: 22 };
const LEAST_DRAG = 6;
const chart = { view: null, live: [], from: 0, to: 1, step: 0, onStep: () => {} };

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

// For each kind, the bytes of it and of the kinds before it at each step.
function stackedLiveBytes(view) {
  const count = view.plan.steps.length;
  const live = KINDS.map(() => new Float64Array(count + 1));
  for (const { kind, start, end, size } of view.buffers) {
    for (const series of live.slice(kind)) {
      series[start] += size;
      series[end] -= size;
    }
  }
  for (const series of live) {
    for (let step = 1; step < count; ++step) series[step] += series[step - 1];
  }
  return live;
}

// Converts between a canvas's pixels and steps and bytes.
function frameOf(canvas, maxBytes) {
  const width = Math.max(canvas.clientWidth - MARGIN.left - MARGIN.right, 1);
  const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  const span = chart.to - chart.from;
  const most = Math.max(maxBytes, 1);
  return {
    width,
    height,
    most,
    x: (step) => MARGIN.left + ((step - chart.from) * width) / span,
    y: (bytes) => MARGIN.top + height * (1 - bytes / most),
    bytesAt: (y) => (1 - (y - MARGIN.top) / height) * most,
    stepAt: (x) =>
      chart.from + Math.max(0, Math.min(span - 1, Math.floor(((x - MARGIN.left) * span) / width))),
  };
}

// A capacity far above the peak would flatten the chart, so it is left off.
function capacityShown() {
  const { id, total } = chart.view;
  return id === 0 && data.capacity <= 4 * total ? data.capacity : 0;
}

const plotFrame = () =>
  frameOf(byId("plot"), Math.max(chart.view.peakBytes, capacityShown()) * 1.04);
const mapFrame = () => frameOf(byId("map"), chart.view.size);

// Clears the canvas and draws its axes.
function beginChart(canvas, frame) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textAlign = "right";
  const byteTick = 2 ** Math.max(0, Math.ceil(Math.log2(frame.most / 5)));
  for (let bytes = 0; bytes <= frame.most; bytes += byteTick) {
    pen.fillStyle = colour("rule");
    pen.fillRect(MARGIN.left, Math.round(frame.y(bytes)), frame.width, 1);
    pen.fillStyle = colour("faint");
    pen.fillText(formatBytes(bytes), MARGIN.left - 8, frame.y(bytes) + 4);
  }
  pen.textAlign = "center";
  const rough = Math.max(1, ((chart.to - chart.from) * 80) / frame.width);
  const power = 10 ** Math.floor(Math.log10(rough));
  const tick = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
  for (let step = Math.ceil(chart.from / tick) * tick; step < chart.to; step += tick) {
    const label = step === 0 ? "step 0" : formatCount(step);
    pen.fillText(label, frame.x(step + 0.5), canvas.clientHeight - 6);
  }
  return pen;
}

function markStep(pen, frame, step, colourName, label = "") {
  if (step < chart.from || step >= chart.to) return;
  const x = Math.round(frame.x(step + 0.5));
  pen.fillStyle = colour(colourName);
  pen.fillRect(x - 0.75, MARGIN.top - 4, 1.5, frame.height + 4);
  pen.font = "600 12px system-ui, sans-serif";
  const half = pen.measureText(label).width / 2;
  pen.fillText(label, Math.min(x, MARGIN.left + frame.width - half), MARGIN.top - 9);
}

function markCapacity(pen, frame) {
  const capacity = capacityShown();
  if (capacity === 0 || capacity > frame.most) return;
  const y = Math.round(frame.y(capacity));
  pen.fillStyle = colour("ink");
  for (let x = 0; x < frame.width; x += 10) pen.fillRect(MARGIN.left + x, y, 6, 1.5);
  pen.font = "600 12px system-ui, sans-serif";
  pen.textAlign = "left";
  pen.fillText(`capacity ${formatBytes(capacity)}`, MARGIN.left + 4, y + 14);
  pen.textAlign = "center";
}

// The first of the steps in [from, to) that have the most live bytes.
function fullestStep(from, to) {
  const total = chart.live.at(-1);
  let fullest = from;
  for (let step = from + 1; step < to; ++step) {
    if (total[step] > total[fullest]) fullest = step;
  }
  return fullest;
}

// The step under a pixel with the most live bytes, so that no spike is lost.
const fullestStepAt = (frame, x) => fullestStep(frame.stepAt(x), frame.stepAt(x + 1));

function drawPlot() {
  const frame = plotFrame();
  const pen = beginChart(byId("plot"), frame);
  const columns = Array.from({ length: frame.width }, (_, i) =>
    fullestStepAt(frame, MARGIN.left + i),
  );
  for (let kind = KINDS.length - 1; kind >= 0; --kind) {
    pen.fillStyle = colour(KINDS[kind]);
    pen.beginPath();
    pen.moveTo(MARGIN.left, frame.y(0));
    columns.forEach((step, i) => {
      const y = frame.y(chart.live[kind][step]);
      pen.lineTo(MARGIN.left + i, y);
      pen.lineTo(MARGIN.left + i + 1, y);
    });
    pen.lineTo(MARGIN.left + frame.width, frame.y(0));
    pen.fill();
  }
  markCapacity(pen, frame);
  markStep(pen, frame, chart.step, "ink");
  markStep(pen, frame, chart.view.peakStep, "peak", `peak ${formatBytes(chart.view.peakBytes)}`);
}

function drawMap() {
  const frame = mapFrame();
  const pen = beginChart(byId("map"), frame);
  const colours = KINDS.map(colour);
  chart.view.buffers.forEach(({ kind, start, end, offset, size }, i) => {
    if (end <= chart.from || start >= chart.to) return;
    const left = frame.x(Math.max(start, chart.from));
    const width = frame.x(Math.min(end, chart.to)) - left;
    const top = frame.y(offset + size);
    const height = frame.y(offset) - top;
    // Neighbours differ in shade, and in a gap where there is room for one.
    const inset = (length) => (length > 4 ? length - 1 : length);
    pen.globalAlpha = 1 - (i % 4) * 0.1;
    pen.fillStyle = colours[kind];
    pen.fillRect(left, top, Math.max(inset(width), 0.5), inset(height));
  });
  pen.globalAlpha = 1;
  markCapacity(pen, frame);
  markStep(pen, frame, chart.step, "ink");
  markStep(pen, frame, chart.view.peakStep, "peak");
}

function drawCharts() {
  drawPlot();
  drawMap();
}

function bufferAt(event) {
  const frame = mapFrame();
  const step = frame.stepAt(event.offsetX);
  const bytes = frame.bytesAt(event.offsetY);
  return chart.view.buffers.find(
    (b) => b.start <= step && step < b.end && b.offset <= bytes && bytes < b.offset + b.size,
  );
}

function showTip(event, lines) {
  const tip = byId("tip");
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.hidden = lines.length === 0;
  tip.style.left = "0";
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

function describeStep(event) {
  const step = fullestStepAt(plotFrame(), event.offsetX);
  const instr = instructionAt(chart.view.plan.steps[step]);
  const live = formatBytes(chart.live.at(-1)[step]);
  return [`step ${formatCount(step)}: ${live} live`, instr.name, instr.source];
}

function describeBuffer(event) {
  const b = bufferAt(event);
  if (!b) return [];
  return [
    `${b.name}  ${b.shape}`,
    `${formatBytes(b.size)} at offset ${formatCount(b.offset)}, steps ${b.start} to ${b.end - 1}`,
    b.place,
    b.opName === b.place ? "" : b.opName,
  ];
}

// A drag zooms; anything shorter is a click.
function listen(canvas, describe, click) {
  let downX = null;
  const isDrag = (event) => downX !== null && Math.abs(event.offsetX - downX) >= LEAST_DRAG;
  canvas.addEventListener("pointerdown", (event) => {
    downX = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    showTip(event, describe(event));
    if (!isDrag(event)) return;
    drawCharts();
    const pen = canvas.getContext("2d");
    pen.fillStyle = "#8884";
    pen.fillRect(downX, MARGIN.top, event.offsetX - downX, canvas.clientHeight);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (isDrag(event)) {
      const ends = [downX, event.offsetX].map(plotFrame().stepAt);
      [chart.from, chart.to] = [Math.min(...ends), Math.max(...ends) + 1];
      pickStep(fullestStep(chart.from, chart.to));
    } else if (downX !== null) {
      click(event);
    }
    downX = null;
  });
  canvas.addEventListener("pointerleave", (event) => showTip(event, []));
  canvas.addEventListener("pointercancel", () => {
    downX = null;
    drawCharts();
  });
}

function pickStep(step) {
  chart.step = Math.max(0, Math.min(chart.view.plan.steps.length - 1, step));
  drawCharts();
  chart.onStep(chart.view, chart.step);
}

function chartView(view) {
  Object.assign(chart, { view, live: stackedLiveBytes(view), from: 0, to: view.plan.steps.length });
  pickStep(view.peakStep);
}

function swatch(kind) {
  const node = element("span", "swatch");
  node.style.background = `var(--${KINDS[kind]})`;
  return node;
}

function startCharts(onStep) {
  chart.onStep = onStep;
  byId("legend").append(...KINDS.flatMap((name, kind) => [swatch(kind), name]));
  listen(byId("plot"), describeStep, (event) => pickStep(fullestStepAt(plotFrame(), event.offsetX)));
  listen(byId("map"), describeBuffer, (event) => {
    const instr = bufferAt(event)?.instr ?? GONE;
    if (instr !== GONE) openInstruction(instr);
  });
  byId("plot").addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) pickStep(chart.step + move);
  });
  byId("reset").addEventListener("click", () => chartView(chart.view));
  addEventListener("resize", drawCharts);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
}
