// Sorting, saving and printing tables and text. A number's title has every digit.
const exactText = (cell) => cell.title || cell.textContent;

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1, body = heading.closest("table").tBodies[0];
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...body.rows].map((row) => [exactText(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => (a === "") - (b === "") || sign * (a - b || a.localeCompare(b)));
  body.append(...rows.map(([, row]) => row));
}

const savers = {
  table(section) {
    const [headings, ...rows] = section.querySelector("table").rows;
    const names = [...headings.cells].map((cell) => cell.dataset.name);
    saveCsv(section.dataset.name, [names, ...rows.map((row) => [...row.cells].map(exactText))]);
  },
  text(section) {
    saveText(`${section.dataset.name}.txt`, `${[...section.querySelectorAll(".text")].at(-1).textContent}\n`);
  },
  copy(section) {
    getSelection().selectAllChildren([...section.querySelectorAll(".text")].at(-1));
    document.execCommand("copy"); // the newer clipboard needs a permission that a file may not get
  },
};

function startTables() {
  for (const sorter of document.querySelectorAll("th button")) sorter.onclick = () => sortBy(sorter.parentNode);
  for (const saver of document.querySelectorAll("[data-save]")) {
    saver.onclick = () => savers[saver.dataset.save](saver.closest("section"));
  }
}

// A long or wide table has pieces that fit on paper.
function showPrintedTables() {
  for (const pieces of document.querySelectorAll("template.for-print")) {
    make(pieces.parentNode, "div", { class: "print-only" }).append(pieces.content);
    pieces.remove();
  }
}
