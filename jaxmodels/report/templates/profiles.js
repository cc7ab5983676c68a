// For each control, what moving it alone would do to each response.
const CURVE_POINTS = 25, LONE_CURVE_POINTS = 200, MOST_LEVELS_DRAWN = 60;
const isLone = (model) => model.controls.length === 1; // then its curve is the whole model, and can be drawn through the rows
const measuredIn = ({ measured, labels }, row) => `measured: ${labels[measured[row]] ?? short(measured[row])}`;

// The predictions along one control. A stop that a mixture cannot reach is left out.
async function profileOf(model, setting, place, turn) {
  const control = model.controls[place];
  const reach = { low: Math.min(control.low, setting[place]), high: Math.max(control.high, setting[place]) };
  let values = stops({ ...control, ...reach, in_whole_steps: control.only_whole }, isLone(model) ? LONE_CURVE_POINTS : CURVE_POINTS);
  if (!isMenu(control)) values = [...new Set([...values, setting[place]])].sort((a, b) => a - b);
  else if (values.length > MOST_LEVELS_DRAWN) values = [...new Set([...values.slice(0, MOST_LEVELS_DRAWN - 1), setting[place]])];
  const points = await turn.map(values, (value) => {
    const moved = changed(model, setting, [place, value]);
    return moved && { value, ...predictAll(model, coded(model, moved)) };
  });
  return points?.filter(Boolean);
}

// So that one response's curves can be compared, they share an axis. Bands outside the data do not widen it.
function sharedLimits(profiles, index, response) {
  if (response.labels.length) return [-0.03, 1.03];
  const points = profiles.flat(), hasInside = points.some((point) => !point.outside);
  const ends = points.flatMap(({ answers, outside }) => {
    const { centre, lo, hi } = answers[index];
    return outside && hasInside ? [centre] : [lo, hi];
  });
  const known = ends.filter(Number.isFinite), low = Math.min(...known), high = Math.max(...known), margin = 0.05 * (high - low) || 1;
  return [low - margin, high + margin];
}

function profileChart(control, value, points, response, index, limits) {
  const at = points.map((point, i) => (isMenu(control) ? i : point.value)), answers = points.map((point) => point.answers[index]);
  const notes = points.map((point) => (point.outside ? "Outside the training data" : ""));
  const lines = response.labels.length
    ? response.labels.map((name, k) => ({ name, values: answers.map((each) => each.chances[k]), colour: colourOf(k) }))
    : [{ values: answers.map((each) => each.centre), low: answers.map((each) => each.lo), high: answers.map((each) => each.hi), colour: BLUE }];
  const along = isMenu(control) ? { label: control.name, names: points.map((point) => control.levels[point.value]) } : { label: control.name };
  const result = { label: response.labels.length ? "Chance" : withUnit(response.name, response.unit), limits };

  // A menu's levels run down the side, where there is room for their names.
  const [ours, theirs] = isMenu(control) ? ["y", "x"] : ["x", "y"];
  const across = (from, to) => ({ [`${theirs}ref`]: "paper", [`${theirs}0`]: 0, [`${theirs}1`]: 1, [`${ours}0`]: from, [`${ours}1`]: to });
  const here = isMenu(control) ? points.findIndex((point) => point.value === value) : value;
  const shapes = outsideStretches(at, points, isMenu(control)).map(([from, to]) => ({ ...across(from, to), type: "rect", layer: "below", fillcolor: faded(GREY, 0.25), line: { width: 0 } }));
  shapes.push({ ...across(here, here), type: "line", line: { color: RED, width: 1.2, dash: "dot" } });
  const kind = isMenu(control) ? "points" : control.only_whole ? "both" : "line";
  const series = lines.map(({ values, ...rest }) => ({ ...rest, kind, notes, [ours]: at, [theirs]: values }));
  const title = `${withUnit(response.name, response.unit)}, by ${control.name}`;
  return { [ours]: { ...along, untitled: true }, [theirs]: { ...result, untitled: true }, series, title, size: "tiny", plotly: { shapes } };
}

function withMeasuredRows(chart, model, response) {
  const [control] = model.controls, notes = [...model.lines].map((line) => `Line ${line}`);
  if (isMenu(control) || response.labels.length) return chart;
  const rows = { x: [...control.measured], y: [...response.measured], kind: "points", colour: BLACK, name: "measured", notes };
  const series = [{ ...chart.series[0], name: "predicted" }, rows];
  return { ...chart, x: { label: withUnit(control.name, control.unit) }, y: { label: chart.y.label }, series, title: "", size: "wide" };
}

// Each reaches halfway to the next point.
function outsideStretches(at, points, hasMargins) {
  const edge = (i, j) => (j in at ? (at[i] + at[j]) / 2 : at[i] + (hasMargins ? (j - i) / 2 : 0)), stretches = [];
  points.forEach(({ outside }, i) => {
    if (outside && points[i - 1]?.outside) stretches.at(-1)[1] = edge(i, i + 1);
    else if (outside) stretches.push([edge(i, i - 1), edge(i, i + 1)]);
  });
  return stretches;
}

// `cards` each have a control's `place`, and `figures` for the responses.
async function drawProfiles(model, setting, cards, turn) {
  const profiles = [];
  for (const { place } of cards) profiles.push(await profileOf(model, setting, place, turn));
  if (!turn.isCurrent()) return;
  const curves = profiles.filter((_, i) => !isMenu(model.controls[cards[i].place]));
  const jobs = cards.flatMap((card, i) => card.figures.map((figure, index) => ({ ...card, figure, index, points: profiles[i] })));
  await turn.map(jobs, ({ place, figure, index, points }) => {
    const control = model.controls[place], response = model.responses[index];
    const limits = sharedLimits(isMenu(control) ? [points] : curves, index, response);
    const chart = profileChart(control, setting[place], points, response, index, limits);
    draw(figure, isLone(model) ? withMeasuredRows(chart, model, response) : chart);
  });
}
