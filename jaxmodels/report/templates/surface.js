// One output over two controls, or over three parts of a mixture, with the measured rows and the best point.
const SURFACE_POINTS = 25, TRIANGLE_HEIGHT = Math.sqrt(3) / 2;

// A view has the `places` of its controls, a grid of `xs` and `ys`, the `changes` that a point of it stands for,
// the point of any values of those controls, and how to frame it.
function planeView(model, places) {
  const [across, up] = places.map((place) => model.controls[place]);
  const axis = (control) => ({ label: withUnit(control.name, control.unit), names: control.levels });
  return {
    places,
    xs: stops(across, SURFACE_POINTS),
    ys: stops(up, SURFACE_POINTS),
    isSmooth: !isMenu(across) && !isMenu(up),
    changes: (x, y) => [[places[0], x], [places[1], y]],
    contains: () => true,
    pointOf: (values) => values,
    frame: { x: axis(across), y: axis(up), plotly: {} },
  };
}

// The three share what the other parts leave. Each starts from its least measured amount, so that the data fill it.
function triangleView(model, setting, places) {
  const controls = places.map((place) => model.controls[place]), lows = controls.map((control) => control.low);
  const mixture = mixtureOf(model, places[0]), held = mixture.parts.filter((part) => !places.includes(part));
  const spare = Math.max(mixture.total - total(held.map((part) => setting[part])) - total(lows), 0);
  const sharesAt = (x, y) => [y / TRIANGLE_HEIGHT, 1 - x - y / TRIANGLE_HEIGHT / 2, x - y / TRIANGLE_HEIGHT / 2];
  const asPoint = ([top, left, right]) => [(right + top / 2) / (top + left + right), (top * TRIANGLE_HEIGHT) / (top + left + right)];
  const corners = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(asPoint);
  const path = (points, look) => ({ x: points.map(([x]) => x), y: points.map(([, y]) => y), mode: "lines", hoverinfo: "skip", showlegend: false, ...look });
  const rulings = [0.25, 0.5, 0.75].flatMap((share) => [0, 1, 2].map((part) => {
    const ends = [1, 2].map((other) => asPoint([0, 1, 2].map((i) => (i === part ? share : i === (part + other) % 3 ? 1 - share : 0))));
    return path(ends, { line: { color: "#ffffff60", width: 1 } });
  }));
  const mask = (corner, side) => path([corners[0], corner, [side, -0.02], [side, 0.9], [0.5, 0.9]], { fill: "toself", fillcolor: "white", line: { width: 0 } });
  const annotations = corners.map(([x, y], i) => ({
    x,
    y,
    text: plain(`${cut(controls[i].name, 20)} = ${short(lows[i] + spare, 3)}`),
    showarrow: false,
    xanchor: ["center", "left", "right"][i],
    yanchor: i ? "top" : "bottom",
    yshift: i ? -6 : 6,
  }));
  const layout = {
    annotations,
    xaxis: { visible: false, range: [-0.03, 1.03], constrain: "domain" },
    yaxis: { visible: false, range: [-0.1, 0.96], scaleanchor: "x", constrain: "domain" },
  };
  return {
    places,
    xs: evenly(0, 1, SURFACE_POINTS + 8),
    ys: evenly(0, TRIANGLE_HEIGHT, SURFACE_POINTS),
    isSmooth: true,
    changes(x, y) { // just beyond an edge it repeats the edge, so that the contours reach it
      const shares = sharesAt(x, y), kept = shares.map((share) => Math.max(share, 0));
      return Math.min(...shares) < -0.09 ? null : places.map((place, i) => [place, lows[i] + (spare * kept[i]) / total(kept)]);
    },
    contains: (x, y) => Math.min(...sharesAt(x, y)) > -1e-9,
    pointOf: (values) => asPoint(values.map((value, i) => Math.max(value - lows[i], 0))),
    frame: { x: { hidden: true }, y: { hidden: true }, plotly: { layout, traces: [mask(corners[1], -0.03), mask(corners[2], 1.03), ...rulings] } },
  };
}

// `sign` is 1 to mark the highest point within the data, and -1 the lowest.
async function drawSurface(figure, model, setting, view, output, sign, turn) {
  const { xs, ys, places } = view, controls = places.map((place) => model.controls[place]);
  const cells = await turn.map(ys.flatMap((y) => xs.map((x) => [x, y])), ([x, y]) => {
    const changes = view.changes(x, y), moved = changes && changed(model, setting, ...changes);
    return moved && { x, y, values: places.map((place) => moved[place]), ...predictOne(model, output, coded(model, moved)) };
  });
  if (!cells) return;
  const asGrid = (part) => ys.map((_, i) => xs.map((_, j) => (cells[i * xs.length + j] ? part(cells[i * xs.length + j]) : null)));
  const describe = (values) => controls.map((control, i) => `${control.name}: ${shown(control, values[i])}`).join("\n");
  const note = (cell) => `${describe(cell.values)}\n${output.name}: ${short(cell.value)}${cell.outside ? "\nOutside the training data" : ""}`;

  const base = { x: xs, y: ys, hoverongaps: false, showlegend: false };
  const colours = { colorscale: "Viridis", colorbar: { thickness: 12, exponentformat: "e" }, hovertext: asGrid((cell) => plain(note(cell))), hoverinfo: "text" };
  const contours = view.isSmooth ? { type: "contour", connectgaps: false, contours: { showlabels: true, labelfont: { color: "white", size: 11 } }, line: { width: 0.5 } } : { type: "heatmap" };
  const traces = [{ ...base, ...colours, ...contours, z: asGrid((cell) => cell.value) }];
  if (cells.some((cell) => cell?.outside)) {
    const veil = { type: view.isSmooth ? "contour" : "heatmap", contours: { start: 0.5, end: 0.5, size: 1, showlines: false }, zmin: 0, zmax: 1 };
    const white = [[0, "rgba(255,255,255,0)"], [1, "rgba(255,255,255,0.6)"]];
    traces.push({ ...base, ...veil, z: asGrid((cell) => Number(cell.outside)), colorscale: white, showscale: false, hoverinfo: "skip" });
  }

  traces.push(...(view.frame.plotly.traces ?? []));

  const marks = (name, points, notes, marker) => ({
    name,
    notes,
    kind: "points",
    x: points.map(([x]) => x),
    y: points.map(([, y]) => y),
    plotly: { hovertext: notes.map(plain), cliponaxis: false, marker: { line: { color: "black", width: 1 }, ...marker } },
  });
  const { measured } = output.response, valuesOf = (row) => controls.map((control) => control.measured[row]);
  const rows = [...model.lines.keys()].filter((row) => [measured[row], ...valuesOf(row)].every(Number.isFinite));
  const rowNote = (row) => `Line ${model.lines[row]}\n${describe(valuesOf(row))}\n${measuredIn(output.response, row)}`;
  const here = places.map((place) => setting[place]);
  const allowed = cells.filter((cell) => cell && !cell.outside && view.contains(cell.x, cell.y) && Number.isFinite(cell.value));
  const best = allowed.sort((a, b) => sign * (b.value - a.value)).slice(0, 1);
  const series = [
    marks("measured", rows.map((row) => view.pointOf(valuesOf(row))), rows.map(rowNote), { color: "white", size: rows.length > 150 ? 4 : 6 }),
    marks(sign > 0 ? "highest" : "lowest", best.map(({ x, y }) => [x, y]), best.map(note), { color: "gold", size: 17, symbol: "star" }),
    marks("setting", [view.pointOf(here)], [describe(here)], { color: RED, size: 10 }),
  ];
  const table = cells.filter((cell) => cell && view.contains(cell.x, cell.y)).map(({ values, value, outside }) => [...values.map((each, i) => controls[i].levels?.[each] ?? each), value, outside]);
  const headings = [...controls.map((control) => control.name), output.label, "extrapolating"];
  draw(figure, { ...view.frame, series, title: output.label, size: "square", rows: [headings, ...table], plotly: { ...view.frame.plotly, traces } });
}

// The choice of what to draw. Gives a function that draws it for a setting.
function makeSurface(root, model, drawn, goal, chosen) {
  const mixture = drawn.map((place) => mixtureOf(model, place)).find((each) => each?.parts.length > 2);
  const free = drawn.filter((place) => !(isMenu(model.controls[place]) && model.controls[place].levels.length > MOST_LEVELS_DRAWN));
  if (free.length < 2) return async () => {};
  const box = make(root, "div", { class: "surface" }), names = (places) => places.map((place) => model.controls[place].name);
  const kind = mixture ? chooser(make(box, "p"), "Draw", ["three parts of the mixture", "any two inputs"], 0, chosen) : { selectedIndex: 1 };
  const plane = make(box, "div", { class: "choices" }), triangle = make(box, "div", { class: "choices" });
  const numbersFirst = free.toSorted((a, b) => isMenu(model.controls[a]) - isMenu(model.controls[b]));
  const axes = ["Across", "Up"].map((label, i) => chooser(plane, label, names(free), free.indexOf(numbersFirst[i]), chosen));
  const corners = mixture ? ["Top", "Left", "Right"].map((label, i) => chooser(triangle, label, names(mixture.parts), i, chosen)) : [];
  const figure = makeFigure(box, "square");

  return async (setting, turn) => {
    const isTriangle = kind.selectedIndex === 0;
    plane.style.display = isTriangle ? "none" : "";
    triangle.style.display = isTriangle ? "" : "none";
    const places = isTriangle ? corners.map((each) => mixture.parts[each.selectedIndex]) : axes.map((each) => free[each.selectedIndex]);
    if (new Set(places).size < places.length) return (figure.querySelector("figcaption").textContent = "Choose different inputs.");
    const view = isTriangle ? triangleView(model, setting, places) : planeView(model, places);
    await drawSurface(figure, model, setting, view, goal.output(), goal.sign(), turn);
  };
}
