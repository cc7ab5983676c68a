// A control and a live curve for each input, and a surface for any two. Users' text only ever goes in as text.
const SVG = "http://www.w3.org/2000/svg";
const short = (value) => String(Number(value.toPrecision(4)) && Math.abs(value) < 1e-3 ? value.toExponential(2) : Number(value.toPrecision(4)));

function make(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  const element = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

async function startProfiler(root) {
  const { target, unit, inputs, usual, predictor: text, arrays } = JSON.parse(root.firstElementChild.textContent);
  const predictor = await unpackPredictor(text, arrays);
  const grid = (input, count) => input.levels?.map((_, i) => i) ?? Array.from({ length: count }, (_, i) => input.low + ((input.high - input.low) * i) / (count - 1));
  const share = (input, value) => (input.levels ? (value + 0.5) / input.levels.length : (value - input.low) / (input.high - input.low));
  const label = (input, value) => input.levels?.[value] ?? short(value);

  function predict(...changes) {
    const x = usual.map((value) => value ?? NaN);
    for (const [input, value] of [...inputs.map((each) => [each, each.value]), ...changes]) {
      if (input.levels) input.coded.forEach((level, i) => (x[input.term + i] = +(level === value)));
      else x[input.term] = value;
    }
    return predictWithInterval(predictor, x);
  }

  function drawProfile(input, points, low, high) {
    const x = (value) => 48 + 166 * share(input, value), y = (value) => 112 - (106 * (value - low)) / (high - low || 1);
    const path = (part) => points.map(([at, found]) => `${x(at)},${y(found[part])}`), plot = input.plot;
    plot.replaceChildren();
    make(plot, "rect", { x: 48, y: 6, width: 166, height: 106, fill: "none", stroke: "#d0d7de" });
    if (input.levels) {
      for (const [at, [value, from, to]] of points) {
        make(plot, "line", { x1: x(at), x2: x(at), y1: y(from), y2: y(to), stroke: "#0072b2", "stroke-opacity": 0.25, "stroke-width": 8 });
        make(plot, "circle", { cx: x(at), cy: y(value), r: 3, fill: "#0072b2" });
      }
    } else {
      make(plot, "polygon", { points: [...path(1), ...path(2).reverse()].join(" "), fill: "#0072b2", "fill-opacity": 0.18 });
      make(plot, "polyline", { points: path(0).join(" "), fill: "none", stroke: "#0072b2", "stroke-width": 1.6 });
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
    const [columns, rows] = [grid(across, 24), grid(up, 24)];
    const cells = columns.flatMap((a, i) => rows.map((b, j) => [i, j, predict([across, a], [up, b])[0]]));
    const values = cells.map((cell) => cell[2]), low = Math.min(...values), high = Math.max(...values);
    const colour = (t) => `oklch(${0.32 + 0.6 * t} 0.14 ${300 - 195 * t})`, [width, height] = [240 / columns.length, 240 / rows.length];
    for (const [i, j, value] of cells) {
      const place = { x: 60 + i * width, y: 246 - (j + 1) * height, width, height, "shape-rendering": "crispEdges" };
      const cell = make(surface, "rect", { ...place, fill: colour((value - low) / (high - low || 1)) });
      make(cell, "title", {}, `${label(across, columns[i])}, ${label(up, rows[j])}: ${short(value)}`);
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
    const [value, from, to] = predict();
    answer.textContent = `${target} = ${short(value)} ${unit} (90%: ${short(from)} to ${short(to)})`;
    answer.dataset.value = value;
    const curves = inputs.map((input) => grid(input, 33).map((at) => [at, predict([input, at])]));
    const all = curves.flat().flatMap(([, found]) => found), low = Math.min(...all), high = Math.max(...all);
    inputs.forEach((input, i) => {
      input.caption.textContent = input.levels ? input.name : `${input.name}: ${short(input.value)} ${input.unit}`;
      drawProfile(input, curves[i], low, high);
    });
    if (inputs.length > 1) drawSurface();
  }

  let waiting = 0;
  const redraw = () => (cancelAnimationFrame(waiting), (waiting = requestAnimationFrame(draw)));
  const answer = make(root, "output", { class: "prediction" }), profiles = make(root, "div", { class: "profiles" });
  for (const input of inputs) {
    const box = make(profiles, "label");
    input.plot = make(box, "svg", { viewBox: "0 0 220 130" });
    input.caption = make(box, "span");
    const control = input.levels ? make(box, "select") : make(box, "input", { type: "range", min: input.low, max: input.high, step: "any" });
    input.levels?.forEach((level, i) => make(control, "option", { value: i }, level));
    Object.assign(control, { name: input.name, value: input.value, oninput: () => ((input.value = +control.value), redraw()) });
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

document.querySelectorAll(".profiler").forEach(startProfiler);
