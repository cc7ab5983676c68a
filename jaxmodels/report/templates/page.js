// Sorting and saving.
function download(name, href) {
  Object.assign(document.createElement("a"), { download: name, href }).click();
}

const savers = {
  svg: (section) => section.querySelector("img").src,
  png(section) {
    const image = section.querySelector("img"), canvas = document.createElement("canvas");
    Object.assign(canvas, { width: 3 * image.naturalWidth, height: 3 * image.naturalHeight });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
  },
  csv(section) {
    // An apostrophe keeps a spreadsheet from running text as a formula.
    const quoted = (text) => `"${/^[-+=@]./.test(text) && isNaN(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
    const lines = [...section.querySelectorAll("tr")].map((row) => [...row.cells].map((cell) => quoted(cell.textContent)));
    return URL.createObjectURL(new Blob(["\ufeff", lines.join("\n")], { type: "text/csv" }));
  },
};

for (const button of document.querySelectorAll("[data-save]")) {
  const section = button.closest("section"), kind = button.dataset.save;
  button.onclick = () => download(`${section.dataset.name}.${kind}`, savers[kind](section));
}

for (const heading of document.querySelectorAll("th")) {
  heading.onkeydown = (event) => event.key === "Enter" && heading.click();
  heading.onclick = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1, body = heading.closest("table").tBodies[0];
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    rows.sort(([a], [b]) => (a === "") - (b === "") || sign * (a - b || a.localeCompare(b)));
    body.append(...rows.map(([, row]) => row));
  };
}
