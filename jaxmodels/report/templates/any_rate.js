// A TGA curve at any heating rate, from those of `tga/any_rate.py`.
const LOSSES_NAMED = [5, 50];

// The mass and its two ends, by a cubic in the logarithm of the rate.
function curvesAt({ rates }, material, rate) {
  const place = (Math.log(rate / rates[0]) / Math.log(rates.at(-1) / rates[0])) * (rates.length - 1);
  const near = [0, 1, 2, 3].map((i) => i + clamp(Math.floor(place) - 1, 0, rates.length - 4));
  const weights = near.map((i) => near.reduce((product, j) => (i === j ? product : (product * (place - j)) / (i - j)), 1));
  const part = (k) => material.masses[0][k].map((_, at) => clamp(total(near.map((i, n) => weights[n] * material.masses[i][k][at])), 0, 100));
  return { mass: part(0), low: part(1), high: part(2), isBeyond: material.is_beyond[Math.round(place)] };
}

// The value of `ys` where the rising `xs` first reach x.
function lookUp(xs, ys, x) {
  const i = xs.findIndex((each) => each >= x);
  return i <= 0 ? ys[i] : ys[i - 1] + ((ys[i] - ys[i - 1]) * (x - xs[i - 1])) / (xs[i] - xs[i - 1]);
}

function rampInWords(celsius, mass, losses) {
  const lost = mass.map((each) => mass[0] - each), steepest = losses.indexOf(Math.max(...losses));
  const reached = LOSSES_NAMED.filter((loss) => lost.at(-1) >= loss).map((loss) => `${loss}% is lost by ${lookUp(lost, celsius, loss).toFixed(1)} °C`);
  return `${[...reached, `the loss is steepest at ${celsius[steepest].toFixed(0)} °C`, `${mass.at(-1).toFixed(1)}% is left at the end`].join("; ")}.`;
}

async function startAnyRate(root, data) {
  const { celsius, rates, measured: [slowest, fastest], tolerance, materials } = data;
  const results = make(root, "div", { class: "results" }), output = make(results, "output"), landmarks = make(results, "small");
  const verdict = make(results, "p", { class: "domain", role: "status" }), controls = make(root, "div", { class: "controls" });
  const names = materials.map((each) => each.name), material = names.length > 1 ? chooser(make(controls, "div", { class: "control" }), "Material", names, 0, show) : { selectedIndex: 0 };
  const setting = { rate: Number(Math.sqrt(slowest * fastest).toPrecision(2)), celsius: Math.round((celsius[0] + celsius.at(-1)) / 2) };
  const sliders = {
    rate: { name: "Heating rate", unit: "K/min", low: rates[0], high: rates.at(-1), log: true },
    celsius: { name: "Temperature", unit: "°C", low: celsius[0], high: celsius.at(-1) },
  };
  const showers = Object.entries(sliders).map(([key, control]) => {
    const set = (value, typedIn) => ((setting[key] = value), show(typedIn));
    const shower = makeControl(make(controls, "div", { class: "control" }), control, set);
    return (typedIn) => shower(setting[key], typedIn);
  });
  const grid = make(root, "div", { class: "charts" }), figures = [0, 1].map(() => makeFigure(grid, "usual"));

  function show(typedIn) {
    for (const shower of showers) shower(typedIn);
    const unreachable = Object.entries(sliders).find(([key, { low, high }]) => !(setting[key] >= low && setting[key] <= high))?.[1];
    if (unreachable) {
      output.textContent = landmarks.textContent = "";
      verdict.textContent = `${unreachable.name} goes from ${short(unreachable.low)} to ${short(unreachable.high)} here. Beyond that, use jaxmodels tga predict.`;
      return verdict.classList.add("warning");
    }
    const { mass, low, high, isBeyond } = curvesAt(data, materials[material.selectedIndex], setting.rate);
    const losses = celsius.map((_, i) => {
      const [before, after] = [Math.max(i - 1, 0), Math.min(i + 1, celsius.length - 1)];
      return (mass[before] - mass[after]) / (celsius[after] - celsius[before]);
    });
    const [centre, lo, hi] = [mass, low, high].map((values) => lookUp(celsius, values, setting.celsius));
    showAnswer(output, { name: `Mass at ${short(setting.celsius)} °C`, unit: "%", labels: [] }, { centre, lo, hi });
    landmarks.textContent = rampInWords(celsius, mass, losses);
    const isOutside = setting.rate < slowest / tolerance || setting.rate > fastest * tolerance;
    verdict.textContent = `${isOutside ? "Outside" : "Within"} the measured rates, ${short(slowest, 3)} to ${short(fastest, 3)} K/min.`;
    verdict.classList.toggle("warning", isOutside);

    const here = { type: "line", yref: "paper", y0: 0, y1: 1, x0: setting.celsius, x1: setting.celsius, line: { color: RED, width: 1.2, dash: "dot" } };
    const chart = (label, series) => ({ x: { label: "Temperature (°C)" }, y: { label }, series, size: "usual", plotly: { shapes: [here] } });
    const beyond = { x: celsius, y: mass.map((each, i) => (isBeyond[i] ? each : null)), colour: RED, name: "beyond the data" };
    draw(figures[0], chart("Mass (%)", [{ x: celsius, y: mass, low, high, colour: BLUE, name: "predicted" }, ...(isBeyond.includes(1) ? [beyond] : [])]));
    draw(figures[1], chart("Rate of loss (%/K)", [{ x: celsius, y: losses, colour: BLUE }]));
  }
  show();
}
