// A family of predicted curves with their bands: a list chooses the family, and a slider one of its curves.
function startFamily(root) {
  const { along, at, slider, settings, families } = JSON.parse(root.firstElementChild.textContent);
  const line = make(root, "p"), choice = make(line, "select", { "aria-label": "Show" }), caption = make(root, "output", { class: "prediction" });
  for (const family of families) make(choice, "option", {}, family.name);
  line.hidden = families.length < 2;
  const control = make(root, "input", { type: "range", min: 0, max: settings.length - 1, value: settings.length >> 1, "aria-label": slider });
  const plot = make(root, "svg", { viewBox: "0 0 480 250" });

  function draw() {
    const { label, curves } = families[choice.selectedIndex], [middle, low, high] = curves[control.value];
    const top = Math.max(...curves.flat(2)), x = (value) => 50 + (420 * (value - at[0])) / (at.at(-1) - at[0]), y = (value) => 215 - (205 * value) / top;
    const path = (values) => values.map((value, i) => `${x(at[i])},${y(value)}`);
    caption.textContent = `${slider}: ${short(settings[control.value])}`;
    plot.replaceChildren();
    for (let i = 0; i <= 4; i++) {
      const across = at[0] + ((at.at(-1) - at[0]) * i) / 4;
      make(plot, "line", { x1: 50, x2: 470, y1: y((top * i) / 4), y2: y((top * i) / 4), stroke: "#e6e9ed" });
      make(plot, "text", { x: 46, y: y((top * i) / 4) + 3, "text-anchor": "end" }, Math.round((top * i) / 4));
      make(plot, "text", { x: x(across), y: 229, "text-anchor": "middle" }, Math.round(across));
    }
    make(plot, "polygon", { points: [...path(low), ...path(high).reverse()].join(" "), fill: "#0072b2", "fill-opacity": 0.18 });
    make(plot, "polyline", { points: path(middle).join(" "), fill: "none", stroke: "#0072b2", "stroke-width": 1.6 });
    make(plot, "text", { x: 260, y: 245, "text-anchor": "middle" }, along);
    make(plot, "text", { transform: "translate(10 112) rotate(-90)", "text-anchor": "middle" }, label);
  }
  control.oninput = choice.onchange = draw;
  draw();
}

document.querySelectorAll(".family").forEach(startFamily);
