// Brings the page to life from the top down. The body is busy until every chart is drawn.
const scripts = { charts: startCharts, whatIf: startWhatIf, anyRate: startAnyRate };

async function start() {
  document.body.ariaBusy = true;
  startTables();
  addEventListener("beforeprint", showPrintedTables);
  const library = document.getElementById("plotly").textContent;
  if (library) make(document.head, "script", {}, await unpacked(library).text());
  for (const root of document.querySelectorAll("[data-script]")) {
    await scripts[root.dataset.script](root, JSON.parse(root.firstElementChild.textContent));
  }
  addEventListener("resize", refit);
  matchMedia("print").onchange = refit;
  document.body.ariaBusy = false;
}

start();
