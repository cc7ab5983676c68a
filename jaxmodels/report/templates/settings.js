// A setting is a value for each of the model's controls: a number, or a place among a menu's levels.
const MIXTURE_ROUNDING = 1e-9;
const isMenu = (control) => Boolean(control.levels);
const shown = (control, value) => (isMenu(control) ? (control.levels[value] ?? "") : short(value));
const placeOf = (model, name) => model.controls.findIndex((control) => control.name === name);

// The coded inputs.
function coded(model, setting) {
  const x = new Array(model.owners.length).fill(NaN), label = (name) => shown(model.controls[placeOf(model, name)], setting[placeOf(model, name)]);
  model.controls.forEach((control, place) => {
    if (!isMenu(control)) return (x[control.term] = setting[place]);
    const level = control.joins ? control.levels.indexOf(control.joins.map(label).join(" × ")) : setting[place];
    control.terms.forEach((term, i) => (x[term] = level < 0 ? NaN : control.coding[level * control.terms.length + i]));
  });
  for (const { term, expression } of model.worked) x[term] = workedOut(expression, x);
  return x.slice(0, model.owners.length);
}

// The places of the parts of the mixture that a control is in, and their total; or nothing.
function mixtureOf(model, place) {
  const found = model.mixtures.find((mixture) => mixture.names.includes(model.controls[place].name));
  return found && { parts: found.names.map((name) => placeOf(model, name)), total: found.total };
}

// A new setting, with some changes of [place, value]. A mixture's other parts make room; null if they cannot.
function changed(model, setting, ...changes) {
  const moved = [...setting], places = changes.map(([place]) => place);
  for (const [place, value] of changes) moved[place] = value;
  for (const mixture of places.map((place) => mixtureOf(model, place)).filter(Boolean)) {
    const others = mixture.parts.filter((part) => !places.includes(part));
    const left = mixture.total - total(mixture.parts.filter((part) => places.includes(part)).map((part) => moved[part]));
    const rounding = MIXTURE_ROUNDING * mixture.total;
    if (left < -rounding || (!others.length && left > rounding)) return null;
    shareOut(model, moved, others, Math.max(left, 0));
  }
  return moved;
}

// Each part keeps its least measured amount if it can, and its share of what is over.
function shareOut(model, setting, parts, amount) {
  const lows = parts.map((part) => model.controls[part].low), spare = amount - total(lows);
  let shares = parts.map((part, i) => Math.max(setting[part] - lows[i], 0));
  if (!total(shares)) shares = parts.map((part, i) => model.controls[part].high - lows[i]);
  parts.forEach((part, i) => {
    setting[part] = spare < 0 ? (lows[i] * amount) / total(lows) : lows[i] + (spare * shares[i]) / total(shares);
  });
}

// The values to draw a control at.
function stops(control, count) {
  if (isMenu(control)) return [...control.levels.keys()];
  const values = evenly(control.low, control.high, count);
  return [...new Set(control.in_whole_steps ? values.map(Math.round) : values)];
}

// Each number that a model predicts: a target, or the chance of one of its classes.
function outputsOf(model) {
  return model.responses.flatMap((response) => {
    if (!response.labels.length) return [{ response, column: 0, name: response.name, label: withUnit(response.name, response.unit) }];
    return response.labels.map((label, column) => ({ response, column, name: `chance of ${label}`, label: `${response.name}: chance of ${label}` }));
  });
}

// Long work that gives way to the reader, and stops when there is newer work.
class Turn {
  static SLICE_MS = 12;

  constructor(isCurrent) {
    this.isCurrent = isCurrent;
    this.began = performance.now();
  }

  // `work` of each item; or null, once it is no longer wanted.
  async map(items, work) {
    const results = [];
    for (const item of items) {
      if (performance.now() - this.began > Turn.SLICE_MS) {
        await pause();
        this.began = performance.now();
      }
      if (!this.isCurrent()) return null;
      results.push(work(item));
    }
    return results;
  }
}
