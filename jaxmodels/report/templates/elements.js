// What every part of the page needs. Users' text only ever goes in as text.
function make(parent, tag, attributes = {}, text = "") {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// A labelled list. It calls `changed`, and its `selectedIndex` is the choice.
function chooser(parent, label, options, chosen, changed) {
  const list = make(make(parent, "label", {}, `${label} `), "select");
  for (const option of options) make(list, "option", {}, option);
  return Object.assign(list, { selectedIndex: chosen, onchange: changed });
}

function button(parent, text, pressed) {
  return Object.assign(make(parent, "button", {}, text), { onclick: pressed });
}

function short(value, digits = 4) {
  if (!Number.isFinite(value)) return "no value";
  const rounded = Number(value.toPrecision(digits));
  const isExtreme = rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7);
  return isExtreme ? rounded.toExponential() : String(rounded);
}

const percent = (chance) => (chance > 0.995 ? ">99%" : chance < 0.005 ? "<1%" : `${Math.round(100 * chance)}%`);
const withUnit = (name, unit) => (unit ? `${name} (${unit})` : name);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const evenly = (low, high, count) => Array.from({ length: count }, (_, i) => clamp(low + ((high - low) * i) / (count - 1), low, high));

// Lets the browser answer the reader.
const pause = () => new Promise((resume) => setTimeout(resume));

// The bytes that `packed` in `report/page.py` was given.
function unpacked(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

function download(name, href) {
  Object.assign(document.createElement("a"), { download: name, href }).click();
}

function saveText(name, text) {
  download(name, URL.createObjectURL(new Blob([text], { type: "text/plain" })));
}

function saveCsv(name, rows) {
  // An apostrophe keeps a spreadsheet from running text as a formula, and the first mark tells it the encoding.
  const quoted = (text) => `"${/^[-+=@]./.test(text) && isNaN(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  const lines = rows.map((row) => row.map((value) => quoted(String(value ?? ""))).join(","));
  saveText(`${name}.csv`, `\ufeff${lines.join("\n")}\n`);
}
