// The report on a benchmark.
"use strict";

/**
 * @param {Curve[]} curves
 * @param {object} style
 * @returns {Series[]}
 */
function coloured(curves, style) {
  return curves.map((curve, i) => ({
    ...curve,
    colour: colourOf(i),
    style: { pointRadius: 4, clip: false, ...style },
  }));
}

/**
 * @param {Element} section
 * @param {BenchPage["sweeps"][number]} sweep
 * @param {boolean} wide
 */
function addSweep(section, { title, key, labels, curves }, wide) {
  const ticks = labels.map((_, value) => ({ value }));
  addPlot(
    addCard(section, title, "A line for each recording. A failed cell leaves a gap.", wide),
    coloured(curves, {}),
    {
      x: key,
      y: "position RMSE, m",
      logY: true,
      size: "tall",
      xOptions: {
        min: -0.25,
        max: labels.length - 0.75,
        afterBuildTicks: (/** @type {any} */ scale) => (scale.ticks = ticks),
        ticks: { callback: (/** @type {number} */ value) => labels[value] },
      },
    },
  );
}

/** @param {BenchPage} page */
function drawBenchPage(page) {
  const main = startPage(page.name, [page.description, page.facts], page.version);
  const top = addSection(main);
  addVerdict(top, page.verdict);
  for (const table of page.tables) addTable(top, table);

  if (page.sweeps.length) {
    const section = addSection(main, "Sweeps");
    for (const sweep of page.sweeps) addSweep(section, sweep, page.sweeps.length === 1);
  }
  if (page.tradeoff.length) {
    const caption = "A point for each recording. Lower and further left is better.";
    const card = addCard(addSection(main, "Error against time"), "", caption, true);
    const axes = { x: "time per frame, ms", y: "position RMSE, m", logX: true, logY: true };
    addPlot(card, coloured(page.tradeoff, { showLine: false, pointRadius: 6 }), { ...axes, size: "tall" });
  }
  addTable(addSection(main, "Every run"), page.runs);
}

drawBenchPage(pageData());
