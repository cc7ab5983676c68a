// The charts of `report/charts.py`, drawn by Plotly.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#8a8f98"];
const [BLUE, , , RED, , , BLACK, GREY] = COLOURS;
const colourOf = (place) => COLOURS[place % COLOURS.length];
const HEIGHTS = { tiny: 150, small: 200, usual: 330, wide: 330, square: 480 };
const HEIGHT_PER_NAME = 20, LEGEND_LINE = 20, LETTER_WIDTH = 6.5;
const NARROW = 500; // with names down its side, such a chart has room for few numbers
const MOST_IN_A_LEGEND = 12, CHARTS_AT_ONCE = 24;

// Plotly reads a few HTML tags in any text.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>");
const faded = (colour, opacity) => colour + Math.round(255 * opacity).toString(16).padStart(2, "0");
// Names that are alike often differ at their ends.
const cut = (text, most) => (text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text);
const valueOn = (axis, value) => (axis.names?.length ? axis.names[Math.round(value)] : value);

function hoverText(chart, series, i) {
  const line = (axis, value) => (axis.names?.length ? valueOn(axis, value) : `${axis.label}: ${short(value, 5)}`);
  const values = chart.x.hidden ? [] : [line(chart.x, series.x[i]), line(chart.y, series.y[i])];
  const ends = series.low ? `from ${short(series.low[i])} to ${short(series.high[i])}` : "";
  return plain([series.notes?.[i], series.name, ...values, ends].filter(Boolean).join("\n"));
}

// A band around a line, or a bar through each point.
function intervalTrace(chart, { x, y, low, high, colour, kind, weight = 1 }) {
  const quiet = { mode: "lines", hoverinfo: "skip", showlegend: false };
  if (kind !== "points") {
    const known = [...x.keys()].filter((i) => Number.isFinite(low[i]) && Number.isFinite(high[i])), back = known.toReversed();
    const outline = { x: [...known, ...back].map((i) => x[i]), y: [...known.map((i) => low[i]), ...back.map((i) => high[i])] };
    return { ...quiet, ...outline, fill: "toself", fillcolor: faded(colour, 0.16), line: { width: 0 } };
  }
  const ends = low.flatMap((each, i) => [each, high[i], null]), twice = (values) => values.flatMap((each) => [each, each, null]);
  if (chart.y.names?.length) return { ...quiet, x: ends, y: twice(y), line: { color: faded(colour, 0.5), width: 2 } };
  return { ...quiet, x: twice(x), y: ends, line: { color: faded(colour, 0.25 * weight ** 2), width: 1 } };
}

function seriesTraces(chart, series) {
  const { x, y, kind = "line", colour, weight = 1, name = "" } = series;
  const shared = {
    x,
    y,
    name: plain(cut(name, 45)),
    showlegend: Boolean(name) && series.in_legend !== false,
    hovertext: x.map((_, i) => hoverText(chart, series, i)),
    hoverinfo: "text",
  };
  const look =
    kind === "bars"
      ? { type: "bar", orientation: "h", width: 0.65, marker: { color: colour } }
      : {
          mode: { points: "markers", line: "lines", both: "lines+markers" }[kind],
          marker: { color: colour, size: 7 * weight },
          line: { color: colour, width: 1.8 * weight },
        };
  return [...(series.low ? [intervalTrace(chart, series)] : []), { ...shared, ...look, ...series.plotly }];
}

function heatMapTrace(chart, { x, y, z, label, limits: [zmin, zmax] }) {
  const note = (i, j) => plain(`${chart.x.label}: ${x[j]}\n${chart.y.label}: ${y[i]}\n${label}: ${short(z[i][j])}`);
  const hovertext = z.map((row, i) => row.map((_, j) => note(i, j)));
  return { type: "heatmap", x, y, z, zmin, zmax, hovertext, hoverinfo: "text", colorscale: "Viridis", reversescale: true, showscale: false };
}

function axisLayout(axis, room) {
  const layout = { title: { text: axis.untitled ? "" : plain(axis.label ?? ""), standoff: 6 }, automargin: true, tickangle: 0, zeroline: false, gridcolor: "#eef0f3", exponentformat: "e", minexponent: 5 };
  if (axis.names?.length) {
    const ticktext = axis.names.map((name) => plain(cut(name, Math.floor(room / LETTER_WIDTH))));
    return { ...layout, tickvals: [...axis.names.keys()], ticktext, range: [axis.names.length - 0.5, -0.5], ticklabelstandoff: 4 };
  }
  const range = axis.limits?.map((end) => (axis.log ? Math.log10(end) : end));
  return { ...layout, visible: !axis.hidden, type: axis.log ? "log" : "linear", minorloglabels: "complete", range, autorange: !range };
}

function guides(chart) {
  const line = { color: GREY, width: 1 };
  if (chart.diagonal) {
    const measured = chart.series.flatMap((series) => series.x), ends = [Math.min(...measured), Math.max(...measured)];
    return { traces: [{ x: ends, y: ends, mode: "lines", line, hoverinfo: "skip", showlegend: false }] };
  }
  const level = { type: "line", xref: "paper", x0: 0, x1: 1, y0: chart.level, y1: chart.level, line };
  return { shapes: Number.isFinite(chart.level) ? [level] : [] };
}

// `chart.plotly` may hold further `traces`, `shapes` and `layout`, as the what-if charts need.
function draw(figure, chart) {
  const plot = figure.querySelector(".plot"), width = figure.clientWidth || 300;
  figure.chart = chart;
  figure.querySelector("figcaption").textContent = chart.title ?? "";
  const added = guides(chart), own = chart.plotly ?? {};
  const traces = [
    ...(added.traces ?? []),
    ...(chart.heat_map ? [heatMapTrace(chart, chart.heat_map)] : []),
    ...(own.traces ?? []),
    ...chart.series.flatMap((series) => seriesTraces(chart, series)),
  ];
  const named = traces.filter((trace) => trace.showlegend);
  const hasLegend = chart.size !== "tiny" && named.length > 1 && named.length <= MOST_IN_A_LEGEND;
  const widest = Math.max(...named.map((trace) => trace.name.length * LETTER_WIDTH + 50));
  const legendHeight = hasLegend * LEGEND_LINE * Math.ceil(named.length / Math.max(1, Math.floor((width - 60) / widest)));
  const names = chart.y.names?.length;
  const layout = {
    width,
    height: legendHeight + (names ? Math.max(80 + HEIGHT_PER_NAME * names, chart.size === "usual" && names > 3 ? HEIGHTS.usual : 0) : HEIGHTS[chart.size]),
    margin: { l: 10, r: 12, t: 8, b: 10 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#1c2128" },
    xaxis: { ...axisLayout(chart.x), nticks: names && width < NARROW ? 3 : 0 },
    yaxis: axisLayout(chart.y, width * 0.5),
    showlegend: hasLegend,
    legend: { orientation: "h", x: 0, y: 1, yref: "container", yanchor: "top", bgcolor: "#fff0" },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", font: { color: "#1c2128" }, align: "left" },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger must be able to scroll
    shapes: [...(added.shapes ?? []), ...(own.shapes ?? [])],
    barmode: "overlay",
    ...own.layout,
  };
  return Plotly.react(plot, traces, layout, { displayModeBar: false });
}

// Every plotted value, at full precision.
function chartRows(chart) {
  if (chart.rows) return chart.rows;
  const rows = [["series", chart.x.label, chart.y.label, "low", "high", "note"]];
  for (const { name, x, y, low, high, notes } of chart.series) {
    for (const i of x.keys()) {
      const values = [valueOn(chart.x, x[i]), valueOn(chart.y, y[i]), low?.[i], high?.[i]];
      if (x[i] !== null && y[i] !== null) rows.push([name, ...values, notes?.[i]?.replaceAll("\n", "; ")]);
    }
  }
  const cells = chart.heat_map;
  cells?.z.forEach((row, i) => row.forEach((value, j) => rows.push([cells.label, cells.x[j], cells.y[i], value, value, ""])));
  return rows;
}

// An empty figure, with buttons that save whatever it comes to show.
function makeFigure(parent, size) {
  const figure = make(parent, "figure", { class: size }), name = parent.closest("section").dataset.name;
  make(figure, "figcaption");
  const plot = make(figure, "div", { class: "plot" }), savers = make(figure, "p", { class: "save" });
  for (const format of ["svg", "png"]) {
    const image = () => Plotly.toImage(plot, { format, width: plot.layout.width, height: plot.layout.height, scale: format === "png" ? 3 : 1 });
    button(savers, format.toUpperCase(), async () => download(`${name}.${format}`, await image()));
  }
  button(savers, "CSV", () => saveCsv(name, chartRows(figure.chart)));
  return figure;
}

// After the page has changed its width.
function refit() {
  for (const figure of document.querySelectorAll("figure")) {
    if (figure.chart && figure.querySelector(".plot").layout.width !== figure.clientWidth) draw(figure, figure.chart);
  }
}

async function startCharts(root, charts) {
  const firsts = [...charts.keys()].filter((place) => place % CHARTS_AT_ONCE === 0);
  const pages = firsts.map((first) => `${first + 1} to ${Math.min(first + CHARTS_AT_ONCE, charts.length)} of ${charts.length}`);
  const page = pages.length > 1 ? chooser(make(root, "p"), "Charts", pages, 0, show) : { selectedIndex: 0 };
  const grid = make(root, "div", { class: "charts" });

  async function show() {
    grid.querySelectorAll(".plot").forEach(Plotly.purge);
    grid.replaceChildren();
    const shown = charts.slice(firsts[page.selectedIndex]).slice(0, CHARTS_AT_ONCE);
    const figures = shown.map((chart) => makeFigure(grid, chart.size));
    for (const [place, figure] of figures.entries()) {
      draw(figure, shown[place]);
      await pause();
    }
  }
  await show();
}
