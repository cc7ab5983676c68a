// The fitted model with a control for each input. The numbers answer at once, and the charts follow.
const REST_MS = 40, CLIMBING_ROUNDS = 4, CLIMBING_POINTS = 41, CLIMBING_STARTS = 200;

function showAnswer(output, response, answer) {
  output.replaceChildren(`${response.name}: `);
  if (response.labels.length) {
    make(output, "b", {}, response.labels[answer.chances.indexOf(Math.max(...answer.chances))]);
    response.labels.forEach((label, k) => make(output, "small", { class: "chance", style: `--colour: ${colourOf(k)}` }, `${label} ${percent(answer.chances[k])}`));
    output.dataset.chances = JSON.stringify(answer.chances);
  } else {
    make(output, "b", {}, `${short(answer.centre)} ${response.unit}`);
    make(output, "small", {}, ` interval ${short(answer.lo)} to ${short(answer.hi)}`);
    Object.assign(output.dataset, { value: answer.centre, lo: answer.lo, hi: answer.hi });
  }
}

// A list, or a box and a slider. `set` is given each new value, and the function that comes back shows one.
function makeControl(card, control, set) {
  const label = make(card, "label");
  make(label, "span", {}, withUnit(control.name, control.unit));
  if (isMenu(control)) {
    const list = make(label, "select", { name: control.name });
    control.levels.forEach((level, place) => make(list, "option", { value: place }, level));
    list.oninput = () => set(Number(list.value));
    return (value) => (list.value = value);
  }
  const box = make(label, "input", { type: "number", name: control.name, step: control.only_whole ? 1 : "any" });
  const [toSlider, fromSlider] = control.log ? [Math.log, Math.exp] : [Number, Number];
  const reach = { min: toSlider(control.low), max: toSlider(control.high), step: control.in_whole_steps ? 1 : "any" };
  const slider = make(card, "input", { type: "range", "aria-label": control.name, ...reach });
  const digits = clamp(3 + Math.ceil(Math.log10(Math.max(-control.low, control.high) / (control.high - control.low))), 3, 12) || 3;
  const whole = (value) => (control.only_whole ? Math.round(value) : value);
  let current;
  box.oninput = () => Number.isFinite(box.valueAsNumber) && set(whole(box.valueAsNumber), box);
  box.onchange = () => (box.value = current); // what was typed may not have been possible
  slider.oninput = () => {
    const value = fromSlider(slider.valueAsNumber);
    set(control.in_whole_steps ? value : clamp(Number(value.toPrecision(digits)), control.low, control.high));
  };
  return (value, typedIn) => {
    current = Number(value.toPrecision(12));
    slider.value = toSlider(current);
    if (typedIn !== box) box.value = current;
  };
}

// From the best of the measured rows, move one input at a time to its best value within the data.
async function climbed(model, setting, places, output, sign, turn) {
  const merit = (tried) => {
    const { value, outside } = predictOne(model, output, coded(model, tried));
    return outside || !Number.isFinite(value) ? -Infinity : sign * value;
  };
  const bestOf = async (settings) => {
    const merits = await turn.map(settings, merit);
    return merits && settings[merits.indexOf(Math.max(...merits))];
  };
  const rows = [...model.lines.keys()].filter((row) => row % Math.ceil(model.lines.length / CLIMBING_STARTS) === 0);
  const asSetting = (row) => model.controls.map((control, place) => (Number.isFinite(control.measured[row]) ? control.measured[row] : setting[place]));
  let best = await bestOf([setting, ...rows.map(asSetting)]);
  for (const place of Array(CLIMBING_ROUNDS).fill(places).flat()) {
    if (!best) break;
    const moves = stops(model.controls[place], CLIMBING_POINTS).map((value) => changed(model, best, [place, Number(value.toPrecision(12))]));
    best = await bestOf([best, ...moves.filter(Boolean)]);
  }
  return best;
}

async function startWhatIf(root, { model: text, arrays }) {
  const model = await unpackModel(text, arrays), first = model.controls.map((control) => control.value);
  const settable = [...model.controls.keys()].filter((place) => !model.controls[place].joins);
  const drawn = settable.slice(0, model.most_drawn), folded = settable.slice(model.most_drawn);
  let setting = first, latest = 0;
  const newTurn = () => ((mine) => new Turn(() => mine === latest))(++latest);

  const results = make(root, "div", { class: "results" });
  const outputs = model.responses.map((response) => make(results, "output", { "data-name": response.name }));
  const verdict = make(results, "p", { class: "domain", role: "status" }), showers = new Map();

  function addControl(parent, place) {
    const card = make(parent, "div", { class: "control" }), most = mixtureOf(model, place)?.total;
    const set = (value, typedIn) => moveTo(changed(model, setting, [place, most ? clamp(value, 0, most) : value]), typedIn);
    showers.set(place, makeControl(card, model.controls[place], set));
    showers.get(place)(setting[place]);
    return card;
  }

  function showNumbers(typedIn) {
    const x = coded(model, setting), { answers, outside } = predictAll(model, x);
    const isImpossible = model.worked.some(({ term }) => !Number.isFinite(x[term])); // as a heat flux below 0 is
    answers.forEach((answer, index) => {
      if (isImpossible) outputs[index].replaceChildren(`${model.responses[index].name}: no value`);
      else showAnswer(outputs[index], model.responses[index], answer);
    });
    verdict.textContent = outside ? `Outside the training data: ${whyOutside(model, x, short)}.` : "Within the training data.";
    verdict.classList.toggle("warning", outside);
    for (const [place, show] of showers) show(setting[place], typedIn);
  }

  async function moveTo(next, typedIn) {
    const turn = newTurn();
    setting = next;
    showNumbers(typedIn);
    root.ariaBusy = true;
    await new Promise((resume) => setTimeout(resume, REST_MS));
    await drawProfiles(model, next, cards, turn);
    await drawChosenSurface(next, turn);
    if (turn.isCurrent()) root.ariaBusy = false;
  }

  const grid = make(root, "div", { class: "controls" });
  const cards = drawn.map((place) => ({ place, card: addControl(grid, place), figures: [] }));
  if (folded.length) {
    const details = make(root, "details");
    make(details, "summary", {}, `${folded.length} more inputs`);
    const more = make(details, "div", { class: "controls" });
    details.addEventListener("toggle", () => folded.forEach((place) => addControl(more, place)), { once: true });
  }
  // The curves of several responses would push the controls apart, so they come after all of them.
  for (const _ of model.responses) {
    const row = (model.responses.length > 1 || isLone(model)) && make(root, "div", { class: "charts profiles" });
    for (const { card, figures } of cards) figures.push(makeFigure(row || card, isLone(model) ? "wide" : "tiny"));
  }
  const sums = model.mixtures.map((mixture) => ` ${mixture.names.join(" + ")} is kept at ${short(mixture.total)}.`).join("");
  make(root, "p", { class: "notes" }, `Grey or pale parts of these charts are outside the training data.${sums}`);

  const choices = make(root, "div", { class: "choices" }), every = outputsOf(model), redraw = () => moveTo(setting);
  const way = chooser(choices, "Seek the", ["highest", "lowest"], 0, redraw);
  const what = chooser(choices, "", every.map((output) => output.label), Math.max(model.responses[0].labels.length - 1, 0), redraw);
  what.ariaLabel = "Response";
  const goal = { output: () => every[what.selectedIndex], sign: () => (way.selectedIndex ? -1 : 1) };
  button(choices, "Go there", async () => {
    root.ariaBusy = true;
    const best = await climbed(model, setting, drawn, goal.output(), goal.sign(), newTurn());
    if (best) moveTo(best);
  });
  button(choices, "Start again", () => moveTo(first));
  const drawChosenSurface = makeSurface(root, model, drawn, goal, redraw);
  await moveTo(first);
}
