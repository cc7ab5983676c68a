// A control and a live curve for each input, and a surface for any two. Users' text only ever goes in as text.
const SVG = "http://www.w3.org/2000/svg";
const CURVE_POINTS = 33, SURFACE_POINTS = 24;
const SLOW_SURFACE_MS = 50, REST_MS = 150; // a surface that is slow to work out waits until the controls rest
const short = (value) => String(Number(value.toPrecision(4)) && Math.abs(value) < 1e-3 ? value.toExponential(2) : Number(value.toPrecision(4)));

function make(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  const element = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Diagonal lines over what lies outside the training data. One pattern serves the whole page.
function defineHatching() {
  const holder = make(document.body, "svg", { width: 0, height: 0, "aria-hidden": true });
  const tile = { id: "hatching", width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  const pattern = make(holder, "pattern", tile);
  make(pattern, "rect", { width: 5, height: 5, fill: "white", "fill-opacity": 0.45 });
  make(pattern, "rect", { width: 1, height: 5, fill: "#57606a", "fill-opacity": 0.6 });
}

function hatch(parent, place) {
  make(parent, "rect", { ...place, class: "outside", fill: "url(#hatching)", "pointer-events": "none" });
}

async function startProfiler(root) {
  const { target, unit, inputs, usual, model: text, arrays } = JSON.parse(root.firstElementChild.textContent);
  const model = await unpackModel(text, arrays);
  // Rounding must not take the end of a range outside the data.
  const within = (input, value) => (input.levels ? value : clamp(value, input.low, input.high));
  const grid = (input, count) => input.levels?.map((_, i) => i) ?? Array.from({ length: count }, (_, i) => within(input, input.low + ((input.high - input.low) * i) / (count - 1)));
  const share = (input, value) => (input.levels ? (value + 0.5) / input.levels.length : (value - input.low) / (input.high - input.low));
  const label = (input, value) => input.levels?.[value] ?? short(value);

  // The coded inputs of the current setting, with some changes of [input, value].
  function row(...changes) {
    const x = usual.map((value) => value ?? NaN);
    for (const [input, value] of [...inputs.map((each) => [each, each.value]), ...changes]) {
      if (input.levels) input.coded.forEach((level, i) => (x[input.term + i] = +(level === value)));
      else x[input.term] = value;
    }
    return x;
  }

  function drawProfile(input, points, low, high) {
    const x = (value) => 48 + 166 * share(input, value), y = (value) => 112 - (106 * (value - low)) / (high - low || 1);
    const path = (part) => points.map(([at, found]) => `${x(at)},${y(found[part])}`), plot = input.plot;
    plot.replaceChildren();
    make(plot, "rect", { x: 48, y: 6, width: 166, height: 106, fill: "none", stroke: "#d0d7de" });
    if (input.levels) {
      for (const [at, { centre, lo, hi }] of points) {
        make(plot, "line", { x1: x(at), x2: x(at), y1: y(lo), y2: y(hi), stroke: "#0072b2", "stroke-opacity": 0.25, "stroke-width": 8 });
        make(plot, "circle", { cx: x(at), cy: y(centre), r: 3, fill: "#0072b2" });
      }
    } else {
      make(plot, "polygon", { points: [...path("lo"), ...path("hi").reverse()].join(" "), fill: "#0072b2", "fill-opacity": 0.18 });
      make(plot, "polyline", { points: path("centre").join(" "), fill: "none", stroke: "#0072b2", "stroke-width": 1.6 });
    }
    const reach = 166 / (input.levels ? points.length : points.length - 1) / 2; // halfway to the next point
    for (const [at] of points.filter(([, found]) => found.outside)) {
      const left = Math.max(48, x(at) - reach), right = Math.min(214, x(at) + reach);
      hatch(plot, { x: left, y: 6, width: right - left, height: 106, "shape-rendering": "crispEdges" });
    }
    make(plot, "line", { x1: x(input.value), x2: x(input.value), y1: 6, y2: 112, stroke: "#d55e00", "stroke-dasharray": "3 2" });
    make(plot, "text", { x: 45, y: 14, "text-anchor": "end" }, short(high));
    make(plot, "text", { x: 45, y: 112, "text-anchor": "end" }, short(low));
    make(plot, "text", { x: 48, y: 125 }, label(input, points[0][0]).slice(0, 14));
    make(plot, "text", { x: 214, y: 125, "text-anchor": "end" }, label(input, points.at(-1)[0]).slice(0, 14));
  }

  function drawSurface() {
    const [across, up] = axes.map((choice) => inputs[choice.selectedIndex]);
    surface.replaceChildren();
    if (across === up) return make(surface, "text", { x: 50, y: 30 }, "Choose two different inputs.");
    const [columns, rows] = [grid(across, SURFACE_POINTS), grid(up, SURFACE_POINTS)];
    const started = performance.now();
    const cells = columns.flatMap((a, i) => rows.map((b, j) => [i, j, predictCentre(model, row([across, a], [up, b]))]));
    surfaceIsSlow = performance.now() - started > SLOW_SURFACE_MS;
    const values = cells.map(([, , found]) => found.centre), low = Math.min(...values), high = Math.max(...values);
    const colour = (t) => `oklch(${0.32 + 0.6 * t} 0.14 ${300 - 195 * t})`, [width, height] = [240 / columns.length, 240 / rows.length];
    for (const [i, j, { centre, outside }] of cells) {
      const place = { x: 60 + i * width, y: 246 - (j + 1) * height, width, height, "shape-rendering": "crispEdges" };
      const cell = make(surface, "rect", { ...place, fill: colour((centre - low) / (high - low || 1)) });
      make(cell, "title", {}, `${label(across, columns[i])}, ${label(up, rows[j])}: ${short(centre)}${outside ? " (outside the training data)" : ""}`);
      if (outside) hatch(surface, place);
    }
    make(surface, "circle", { cx: 60 + 240 * share(across, across.value), cy: 246 - 240 * share(up, up.value), r: 4, fill: "#d55e00", stroke: "white" });
    for (let i = 0; i < 20; i++) make(surface, "rect", { x: 310, y: 234 - 12 * i, width: 10, height: 12.5, fill: colour(i / 19) });
    for (const [x, y, anchor, words] of [
      [60, 259, "start", label(across, columns[0])], [300, 259, "end", label(across, columns.at(-1))], [180, 272, "middle", across.name],
      [56, 246, "end", label(up, rows[0])], [56, 14, "end", label(up, rows.at(-1))], [324, 246, "start", short(low)], [324, 14, "start", short(high)],
    ]) make(surface, "text", { x, y, "text-anchor": anchor }, words);
    make(surface, "text", { transform: "translate(50 126) rotate(-90)", "text-anchor": "middle" }, up.name);
  }

  function draw() {
    const { centre, lo, hi, outside } = predictWithInterval(model, row());
    answer.textContent = `${target} = ${short(centre)} ${unit} (90%: ${short(lo)} to ${short(hi)})`;
    Object.assign(answer.dataset, { value: centre, lo, hi, extrapolating: outside });
    verdict.textContent = outside ? `Outside the training data: ${whyOutside(model, row(), short)}.` : "Within the training data.";
    verdict.classList.toggle("warning", outside);
    const curves = inputs.map((input) => grid(input, CURVE_POINTS).map((at) => [at, predictWithInterval(model, row([input, at]))]));
    const all = curves.flat().flatMap(([, found]) => [found.centre, found.lo, found.hi]), low = Math.min(...all), high = Math.max(...all);
    inputs.forEach((input, i) => {
      input.caption.textContent = input.levels ? input.name : `${input.name}: ${short(input.value)} ${input.unit}`;
      drawProfile(input, curves[i], low, high);
    });
    clearTimeout(resting);
    if (surfaceIsSlow) resting = setTimeout(drawSurface, REST_MS);
    else if (inputs.length > 1) drawSurface();
  }

  let waiting = 0, resting = 0, surfaceIsSlow = false;
  const redraw = () => (cancelAnimationFrame(waiting), (waiting = requestAnimationFrame(draw)));
  const answer = make(root, "output", { class: "prediction" }), verdict = make(root, "p", { class: "domain", role: "status" });
  const profiles = make(root, "div", { class: "profiles" });
  make(root, "p", { class: "notes" }, "Hatching marks settings outside the training data, where the prediction is a guess.");
  for (const input of inputs) {
    const box = make(profiles, "label");
    input.plot = make(box, "svg", { viewBox: "0 0 220 130" });
    input.caption = make(box, "span");
    const control = input.levels ? make(box, "select") : make(box, "input", { type: "range", min: input.low, max: input.high, step: "any" });
    input.levels?.forEach((level, i) => make(control, "option", { value: i }, level));
    Object.assign(control, { name: input.name, value: input.value, oninput: () => ((input.value = within(input, +control.value)), redraw()) });
  }
  const chooser = make(root, "div", { class: "surface" }), line = make(chooser, "p", {}, "Surface over ");
  const axes = [0, 1].map((place) => {
    line.append(place ? " and " : "");
    const choice = make(line, "select", { "aria-label": place ? "Vertical axis" : "Horizontal axis" });
    for (const input of inputs) make(choice, "option", {}, input.name);
    return Object.assign(choice, { selectedIndex: place, onchange: redraw });
  });
  const surface = make(chooser, "svg", { viewBox: "0 0 380 278" });
  chooser.hidden = inputs.length < 2;
  draw();
}

if (document.querySelector(".profiler")) defineHatching();
document.querySelectorAll(".profiler").forEach(startProfiler);
