// The steps of a fitted model, for one row at a time. `jaxmodels/model/steps.py` defines them.
// Matrices are flat, row after row.
const transfers = {
  linear: (z) => z,
  tanh: Math.tanh,
  sigmoid: (z) => 1 / (1 + Math.exp(-z)),
  relu: (z) => Math.max(z, 0),
};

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
    let sum = 0;
    for (let point = 0; point < step.weights.length; point++) {
      let squared = 0;
      for (let i = 0; i < x.length; i++) squared += (scaled[i] - step.points[point * x.length + i]) ** 2;
      const r = Math.sqrt(5 * squared);
      sum += step.weights[point] * (1 + r + (r * r) / 3) * Math.exp(-r);
    }
    return [sum];
  },
  exp(step, x) {
    return x.map((value) => Math.exp(Math.min(value, step.ceiling)));
  },
  sum(step, x) {
    return [step.members.reduce((sum, member) => sum + evaluate(member, x), 0)];
  },
  blend(step, x) {
    return [step.members.reduce((sum, member, i) => sum + step.weights[i] * evaluate(member, x), 0)];
  },
  median(step, x) {
    const sorted = step.members.map((member) => evaluate(member, x)).sort((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    return [(sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2];
  },
};

function evaluate(chain, x) {
  return chain.reduce((values, step) => steps[step.op](step, values), x)[0];
}

// Linear in the prediction between two knots, and constant beyond them.
function intervalHalfWidth(interval, predicted) {
  const [start, end] = interval.knots;
  const [first, last] = interval.half_widths;
  const along = (predicted - start) / (end - start) || 0; // 0 / 0 where the knots coincide
  return first + (last - first) * Math.min(1, Math.max(0, along));
}

function predictWithInterval({ chain, interval }, x) {
  const predicted = evaluate(chain, x);
  const halfWidth = intervalHalfWidth(interval, predicted);
  const lo = Math.max(predicted - halfWidth, interval.floor ?? -Infinity);
  return [predicted, lo, predicted + halfWidth];
}

// `text` is the predictor as JSON. In place of each array it has a place in `packed`, which is deflated base64.
async function unpackPredictor(text, packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(inflated).arrayBuffer();
  const arrayTypes = { int32: Int32Array, float32: Float32Array, float64: Float64Array };
  return JSON.parse(text, (_, value) => {
    if (!value?.dtype) return value;
    return new arrayTypes[value.dtype](buffer, value.offset, value.length);
  });
}
