// The steps of a fitted model, for one row at a time. `jaxmodels/model/steps.py` defines them.
const transfers = { linear: (z) => z, tanh: Math.tanh, sigmoid: (z) => 1 / (1 + Math.exp(-z)), relu: (z) => Math.max(z, 0) };

const steps = {
  scale: (s, x) => Array.from(s.columns, (column, i) => {
    const value = Number.isNaN(x[column]) ? s.fill[i] : x[column];
    return ((s.knee[i] > 0 ? Math.asinh(value / s.knee[i]) : value) - s.centre[i]) / s.spread[i];
  }),
  dense(s, x) {
    const made = Array.from(s.bias, (sum, unit) => {
      for (let i = 0; i < x.length; i++) sum += s.weights[unit * x.length + i] * x[i];
      return transfers[s.transfer](sum);
    });
    return s.carry ? x.concat(made) : made;
  },
  products: (s, x) => x.concat(Array.from(s.left, (left, i) => x[left] * x[s.right[i]])),
  trees(s, x) {
    let sum = 0;
    for (let node of s.roots) {
      // Here children are offsets from their parent, which compress better.
      while (s.left[node]) node += x[s.feature[node]] <= s.threshold[node] ? s.left[node] : s.right[node];
      sum += s.value[node];
    }
    return [sum];
  },
  kernel(s, x) {
    const at = x.map((value, i) => value / s.lengths[i]);
    let sum = 0;
    for (let point = 0; point < s.weights.length; point++) {
      let squared = 0;
      for (let i = 0; i < at.length; i++) squared += (at[i] - s.points[point * at.length + i]) ** 2;
      const r = Math.sqrt(5 * squared);
      sum += s.weights[point] * (1 + r + (r * r) / 3) * Math.exp(-r);
    }
    return [sum];
  },
  exp: (s, x) => [Math.exp(Math.min(x[0], s.ceiling))],
  sum: (s, x) => [s.members.reduce((sum, member) => sum + evaluate(member, x), 0)],
  blend: (s, x) => [s.members.reduce((sum, member, i) => sum + s.weights[i] * evaluate(member, x), 0)],
  median(s, x) {
    const sorted = s.members.map((member) => evaluate(member, x)).sort((a, b) => a - b);
    return [(sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2];
  },
};

function evaluate(chain, x) {
  return chain.reduce((values, step) => steps[step.op](step, values), x)[0];
}

function predictWithInterval({ chain, interval }, x) {
  const value = evaluate(chain, x), [[first, last], [near, far]] = [interval.knots, interval.half_widths];
  const half = near + (far - near) * Math.min(1, Math.max(0, (value - first) / (last - first) || 0));
  return [value, Math.max(value - half, interval.floor ?? -Infinity), value + half];
}

async function unpackPredictor(text, packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const buffer = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const kinds = { int32: Int32Array, float32: Float32Array, float64: Float64Array };
  return JSON.parse(text, (_, value) => (value?.dtype ? new kinds[value.dtype](buffer, value.offset, value.length) : value));
}
