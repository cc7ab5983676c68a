// The steps of a fitted model, for one row at a time. `jaxmodels/model/steps.py` defines them.
// Matrices are flat, row after row.
const transfers = {
  linear: (z) => z,
  tanh: Math.tanh,
  sigmoid: (z) => 1 / (1 + Math.exp(-z)),
  relu: (z) => Math.max(z, 0),
  silu: (z) => z / (1 + Math.exp(-z)),
};

// Each is of the distance between two points.
const materns = {
  "5/2": (distance) => {
    const r = Math.sqrt(5) * distance;
    return (1 + r + (r * r) / 3) * Math.exp(-r);
  },
  "3/2": (distance) => {
    const r = Math.sqrt(3) * distance;
    return (1 + r) * Math.exp(-r);
  },
};

// Abramowitz and Stegun, 7.1.6: every term is positive, so no digits are lost.
function erf(x) {
  if (Math.abs(x) > 6) return Math.sign(x);
  let sum = 0;
  for (let n = 0, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); term *= (2 * x * x) / (2 * ++n + 1)) sum += term;
  return Number.isNaN(x) ? x : (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

// The functions of `jaxmodels/model/expressions.py` that `Math` lacks, or calls something else.
const functions = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  negative: (a) => -a,
  minimum: Math.min,
  maximum: Math.max,
  erf,
};

function workedOut(expression, x) {
  if (typeof expression === "number") return expression;
  if ("column" in expression) return x[expression.column];
  const apply = functions[expression.function] ?? Math[expression.function];
  return apply(...expression.arguments.map((each) => workedOut(each, x)));
}

const steps = {
  scale(step, x) {
    return Array.from(step.columns, (column, i) => {
      let value = Number.isNaN(x[column]) ? step.fill[i] : x[column];
      if (step.knee[i] > 0) value = Math.asinh(value / step.knee[i]);
      return (value - step.centre[i]) / step.spread[i];
    });
  },
  dense(step, x) {
    const made = Array.from(step.bias, (bias, neuron) => {
      let sum = bias;
      for (let i = 0; i < x.length; i++) sum += step.weights[neuron * x.length + i] * x[i];
      return transfers[step.transfer](sum);
    });
    return step.carry ? x.concat(made) : made;
  },
  products(step, x) {
    const made = Array.from(step.left, (left, i) => x[left] * x[step.right[i]]);
    return x.concat(made);
  },
  trees(step, x) {
    let sum = 0;
    for (let node of step.roots) {
      // Here children are offsets from their parent, which compress better. A leaf's are 0.
      while (step.left[node] !== 0) {
        const goesLeft = x[step.feature[node]] <= step.threshold[node];
        node += goesLeft ? step.left[node] : step.right[node];
      }
      sum += step.value[node];
    }
    return [sum];
  },
  kernel(step, x) {
    const scaled = x.map((value, i) => value / step.lengths[i]);
    const matern = materns[step.smoothness];
    let sum = 0;
    for (let point = 0; point < step.weights.length; point++) {
      let squared = 0;
      for (let i = 0; i < x.length; i++) squared += (scaled[i] - step.points[point * x.length + i]) ** 2;
      sum += step.weights[point] * matern(Math.sqrt(squared));
    }
    return [sum];
  },
  exp(step, x) {
    return x.map((value) => Math.exp(Math.min(value, step.ceiling)));
  },
  nearest({ points }, x) {
    let least = Infinity;
    for (let start = 0; start < points.length; start += x.length) {
      let squared = 0;
      for (let i = 0; i < x.length && squared < least; i++) squared += (x[i] - points[start + i]) ** 2;
      least = Math.min(least, squared);
    }
    return [Math.sqrt(least)];
  },
  piecewise({ knots, values }, x) {
    const count = knots.length / x.length;
    return x.map((value, i) => {
      let k = i * count;
      const held = clamp(value, knots[k], knots[k + count - 1]);
      while (held > knots[k + 1]) k++;
      const along = (held - knots[k]) / (knots[k + 1] - knots[k]);
      return values[k] + along * (values[k + 1] - values[k]);
    });
  },
  clip(step, x) {
    return x.map((value, i) => clamp(value, step.low[i], step.high[i]));
  },
  beyond(step, x) {
    return x.map((value, i) => {
      if (Number.isNaN(value)) return step.gap[i];
      const inHole = Math.min(value - step.hole_low[i], step.hole_high[i] - value);
      return Math.max(step.low[i] - value, value - step.high[i], inHole, 0);
    });
  },
  above(step, x) {
    return x.map((value) => (value > step.limit ? 1 : 0));
  },
  arithmetic(step, x) {
    return step.results.map((each) => workedOut(each, x));
  },
  join(step, x) {
    return step.members.flatMap((member) => through(member, x));
  },
  sum(step, x) {
    return [step.members.reduce((sum, member) => sum + evaluate(member, x), 0)];
  },
  blend(step, x) {
    const answers = step.members.map((member) => through(member, x));
    return answers[0].map((_, column) => answers.reduce((sum, answer, i) => sum + step.weights[i] * answer[column], 0));
  },
  median(step, x) {
    const sorted = step.members.map((member) => evaluate(member, x)).sort((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    return [(sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2];
  },
};

function through(chain, x) {
  return chain.reduce((values, step) => steps[step.op](step, values), x);
}

function evaluate(chain, x) {
  return through(chain, x)[0];
}

// The first of the model's domains that excludes the row, if any does.
function excludingDomain(model, x) {
  return model.domains.find((domain) => evaluate(domain.flag, x) > 0);
}

// An answer for each response: its centre and interval, or its chances.
function predictAll(model, x) {
  const answers = model.responses.map((response) => {
    const made = through(response.centre, x);
    if (response.labels.length) return { chances: made };
    const [lo, hi] = Number.isNaN(made[0]) ? [NaN, NaN] : through(response.interval, [made[0], ...x]);
    return { centre: made[0], lo, hi };
  });
  return { answers, outside: Boolean(excludingDomain(model, x)) };
}

function predictOne(model, { response, column }, x) {
  return { value: through(response.centre, x)[column], outside: Boolean(excludingDomain(model, x)) };
}

// Why a row is outside the training data, or "". The words are those of `jaxmodels/model/reasons.py`.
function whyOutside(model, x, spell) {
  const domain = excludingDomain(model, x);
  if (!domain) return "";
  const strays = steps.beyond(domain.strays, x).flatMap((distance, term) => (distance > 0 ? [term] : []));
  if (strays.length <= domain.strays_allowed) {
    const pair = domain.apart.findLast((terms) => terms.every((term) => x[term] > 0));
    if (pair) return `${pair.map((term) => model.owners[term].name).join(" and ")} were never tried together`;
    const isOdd = domain.oddness.length > 0 && evaluate(domain.oddness, x) > 1;
    return isOdd ? model.odd : model.remote;
  }

  function describe(term) {
    const { name, kind } = model.owners[term];
    if (kind === "worked") return `${name} is beyond what was measured`;
    if (Number.isNaN(x[term])) return `${name} is missing`;
    if (kind === "category") return `${name} has a category that no training row had`;
    if (x[term] < domain.low[term]) return `${name} is below the lowest measured (${spell(domain.low[term])})`;
    if (x[term] > domain.high[term]) return `${name} is above the highest measured (${spell(domain.high[term])})`;
    return `${name} was never measured near ${spell(x[term])}`;
  }
  const causes = [...new Set(strays.map(describe))];
  const unnamed = causes.length - model.strays_named;
  return causes.slice(0, model.strays_named).join(", ") + (unnamed > 0 ? ` and ${unnamed} more` : "");
}

// `text` is the model as JSON. In place of each array it has a place in `packed`.
async function unpackModel(text, packed) {
  const buffer = await unpacked(packed).arrayBuffer();
  const arrayTypes = { int32: Int32Array, float32: Float32Array, float64: Float64Array };
  return JSON.parse(text, (_, value) => {
    if (!value?.dtype) return value;
    return new arrayTypes[value.dtype](buffer, value.offset, value.length);
  });
}
