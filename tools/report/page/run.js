// The report on one run, or on several of one recording.
"use strict";

/**
 * @param {Run} run
 * @param {(number | null)[]} values
 * @returns {Point[]}
 */
function overTime(run, values) {
  const times = valuesOf(run, "time");
  return values.map((y, i) => ({ x: times[i] || 0, y }));
}

/**
 * One time axis for every plot.
 * @param {Run[]} runs
 */
function timeAxis(runs) {
  return rangeOf([0, ...runs.flatMap((run) => valuesOf(run, "time"))]);
}

/**
 * @param {Run[]} runs
 * @param {(name: string, run: Run) => boolean} wanted
 */
function columnNames(runs, wanted) {
  return [...new Set(runs.flatMap((run) => run.columns.map(({ name }) => name).filter((name) => wanted(name, run))))];
}

/**
 * @param {Run[]} runs
 * @param {string} name
 * @returns {Series[]}
 */
function columnSeries(runs, name) {
  const series = runs.map((run, i) => ({
    name: run.name,
    colour: colourOf(i),
    points: overTime(run, valuesOf(run, name)),
  }));
  return series.filter(({ points }) => points.length);
}

/**
 * @param {Element} section
 * @param {Run} run
 */
function addFigures(section, { summary, ate_m: error, end_to_start_m: gap }) {
  const card = add(section, "div", "card wide figures");
  for (const [value, meaning] of [
    error === undefined ? [`${figure(gap)} m`, "from end to start"] : [`${figure(error)} m`, "position RMSE"],
    [`${figure(summary.estimator_ms_mean)} ms`, "per frame"],
    [`${figure(summary.estimator_ms_p99)} ms`, "99th percentile"],
    [`${figure(summary.peak_rss_mb)} MB`, "peak memory"],
    [figure(summary.lost_frames), `of ${figure(summary.frames)} frames lost`],
    [figure(summary.loops), "loops closed"],
  ]) {
    const tile = add(card, "div");
    add(tile, "b", "", value);
    add(tile, "span", "", meaning);
  }
}

/**
 * A Chart.js plugin that shades the times at which a run was degraded or lost.
 * @param {Run[]} runs
 */
function statusShading(runs) {
  const paint = (/** @type {any} */ { ctx, chartArea, scales }) => {
    for (const [status, colour] of [
      ["degraded", "#fdf4e0"],
      ["lost", "#fbdcda"],
    ]) {
      ctx.fillStyle = colour;
      for (const points of runs.map((run) => overTime(run, valuesOf(run, status)))) {
        points.forEach(({ x, y }, i) => {
          if (!y) return;
          const [left, right] = [x, (points[i + 1] || { x }).x].map((time) => scales.x.getPixelForValue(time));
          ctx.fillRect(Math.floor(left), chartArea.top, Math.ceil(right - left) + 1, chartArea.height);
        });
      }
    }
  };
  return { id: "status", beforeDraw: paint };
}

/**
 * @param {Element} section
 * @param {RunPage} page
 */
function addTrajectories(section, { runs, truth }) {
  const view = (/** @type {number} */ across, /** @type {number} */ up) => {
    const flatten = (/** @type {Position[]} */ path) => path.map((p) => ({ x: p[across], y: p[up] }));
    /** @type {Series[]} */
    const series = runs.map(({ name, path }, i) => ({ name, colour: colourOf(i), points: flatten(path) }));
    if (truth)
      series.push({ name: "truth", colour: `${TRUTH_COLOUR}66`, points: flatten(truth), style: { borderWidth: 6 } });
    return series;
  };
  const [width, depth] = [0, 1]
    .map((k) => rangeOf((truth || runs[0].path).map((p) => p[k])))
    .map(({ min, max }) => max - min);
  const longer = width >= depth ? 0 : 1;
  const placed = truth
    ? "Aligned with the truth."
    : runs.length > 1
      ? "From a common start."
      : "In the run's own frame.";
  addPlan(addCard(section, "From above", placed), view(0, 1), { x: "x, m", y: "y, m", size: "tall" });
  addPlot(addCard(section, "From the side", "Height has its own scale."), view(longer, 2), {
    x: `${"xy"[longer]}, m`,
    y: "z, m",
    size: "tall",
  });

  if (!truth && runs.length === 1) return;
  const title = truth ? "Error over time" : `Distance from ${runs[0].name}`;
  const card = addCard(section, title, "Yellow spans were degraded in a run, and red ones lost.", true);
  const series = runs
    .map(({ name, errors }, i) => ({ name, colour: colourOf(i), points: errors }))
    .slice(truth ? 0 : 1);
  addPlot(card, series, { y: "m", xOptions: timeAxis(runs), yOptions: { min: 0 }, plugins: [statusShading(runs)] });
}

/**
 * @param {Element} main
 * @param {Run[]} all
 */
function addInformation(main, all) {
  const runs = all.filter((run) => valuesEnding(run, ".amplitude_0").length);
  if (!runs.length) return;
  const section = addSection(main, "Where the information came from");
  const wide = runs.length === 1;
  for (const run of runs) {
    const caption = "Rescued: the first measurement alone would be gated, and the sum is not.";
    addSpectrum(addCard(section, `${run.name}: the six directions`, caption, wide), run, runs, timeAxis(all));
  }
  const measurementOf = (/** @type {string} */ name) => name.split(".share.")[1];
  const measurements = [...new Set(columnNames(runs, (name) => name.includes(".share.")).map(measurementOf))];
  for (const run of runs) {
    let below = valuesOf(run, "time").map(() => 0);
    const series = run.columns
      .filter(({ name }) => measurementOf(name))
      .map(({ name, values }, i) => {
        below = below.map((sum, row) => sum + 100 * (values[row] || 0));
        const style = { fill: i ? "-1" : "origin", borderWidth: 0 };
        const colour = `${colourOf(measurements.indexOf(measurementOf(name)) + 4)}cc`;
        return { name: measurementOf(name), colour, points: overTime(run, below), style };
      });
    const card = addCard(
      section,
      `${run.name}: each measurement's share`,
      "Of the trace of the pose's information.",
      wide,
    );
    addPlot(card, series, { y: "%", size: "short", xOptions: timeAxis(all), yOptions: { min: 0, max: 100 } });
  }
}

/**
 * A value between its two bounds.
 * @param {Run} run
 * @param {string} name
 * @param {string} colour
 * @returns {Series[]}
 */
function band(run, name, colour) {
  const [values, sigmas] = [valuesOf(run, name), valuesOf(run, `${name}_sigma`)];
  const bound = (/** @type {number} */ sign) =>
    overTime(
      run,
      values.map((v, i) => (v === null ? null : v + sign * (sigmas[i] || 0))),
    );
  const style = { borderWidth: 0, pointHitRadius: 0 };
  return !values.length
    ? []
    : [
        { name: run.name, colour, points: overTime(run, values) },
        { name: "", colour: `${colour}30`, points: bound(-1), style },
        { name: "", colour: `${colour}30`, points: bound(1), style: { ...style, fill: "-1" } },
      ];
}

/**
 * @param {Element} main
 * @param {Run[]} runs
 */
function addStates(main, runs) {
  const names = columnNames(runs, (name, run) => valuesOf(run, `${name}_sigma`).length > 0);
  if (!names.length) return;
  const section = addSection(main, "Extra states");
  for (const name of names) {
    const series = runs.flatMap((run, i) => band(run, name, colourOf(i)));
    const last = (/** @type {Run} */ run, /** @type {string} */ column) =>
      figure(Number(valuesOf(run, column).slice(-1)[0]));
    const ends = runs
      .filter((run) => valuesOf(run, name).length)
      .map((run) => `${last(run, name)} ± ${last(run, `${name}_sigma`)}`);
    addPlot(addCard(section, name, `The estimate ± σ. At the end: ${ends.join(" and ")}.`), series, {
      y: "",
      size: "short",
      xOptions: timeAxis(runs),
    });
  }
}

/**
 * Every other column that varies. There are many, so they are drawn only when asked for.
 * @param {Element} main
 * @param {Run[]} runs
 */
function addReports(main, runs) {
  const elsewhere = /^(time|ms|degraded|lost)$|^ms\.|_sigma$|\.share\.|\.(amplitude|floor|gate|rescued)_\d$/;
  const varies = (/** @type {(number | null)[]} */ values) => new Set(values.filter((v) => v !== null)).size > 1;
  const names = columnNames(
    runs,
    (name, run) => !elsewhere.test(name) && !valuesOf(run, `${name}_sigma`).length && varies(valuesOf(run, name)),
  );
  if (!names.length) return;
  const fold = add(add(main, "section"), "details");
  add(add(fold, "summary"), "h2", "", "What the nodes report");
  const draw = () => {
    const cards = add(fold, "div", "cards");
    for (const name of names)
      addPlot(addCard(cards, name), columnSeries(runs, name), { y: "", size: "short", xOptions: timeAxis(runs) });
  };
  fold.addEventListener("toggle", draw, { once: true });
}

/**
 * @param {Element} section
 * @param {Run[]} runs
 */
function addTiming(section, runs) {
  const mean = (/** @type {Run} */ run, /** @type {string} */ name) => {
    const values = valuesOf(run, name).map((value) => value || 0);
    return values.reduce((sum, value) => sum + value / values.length, 0);
  };
  const totals = runs.map((run) => mean(run, "ms"));
  const stages = columnNames(runs, (name) => name.startsWith("ms."))
    .map((name) => ({ name: name.slice(3), values: runs.map((run) => mean(run, name)) }))
    .filter(({ values }) => values.some((value, i) => value > totals[i] / 100));
  const rest = totals.map((total, i) =>
    Math.max(
      0,
      stages.reduce((left, { values }) => left - values[i], total),
    ),
  );
  const card = addCard(
    section,
    "By stage",
    "The mean over the frames. The rest is the warm-up, the host and stages under 1%.",
  );
  addBars(
    card,
    runs.map(({ name }) => name),
    [...stages, { name: "the rest", values: rest }],
    "ms",
  );
  const overall = addCard(section, "Over the run", "The frame loop's wall time.");
  addPlot(overall, columnSeries(runs, "ms"), { y: "ms", logY: true, xOptions: timeAxis(runs) });
}

/**
 * @param {Element} section
 * @param {RunPage} page
 */
function addPipelines(section, { runs, differences }) {
  if (runs.length > 1) {
    const notes = differences.rows.length ? [] : ["The pipelines are the same."];
    addTable(section, { ...differences, title: "What differs", notes });
  }
  const changed = new Set(differences.rows.map(([setting]) => setting.text.split(".")[0]));
  for (const { name, summary } of runs) {
    const caption = changed.size
      ? "Outlined nodes differ between the pipelines."
      : "Each node stands to the right of its inputs.";
    addGraph(addCard(section, name, caption, runs.length === 1), summary.graph, changed);
  }
}

/**
 * @param {Element} section
 * @param {Run[]} runs
 */
function addDetails(section, runs) {
  const names = columnNames(runs, (name) => name !== "time");
  const card = addCard(section, "Any column of frames.csv", "Long runs show means over groups of frames.", true);
  const choice = add(card, "select");
  choice.setAttribute("aria-label", "Column");
  for (const name of names) add(choice, "option", "", name);
  choice.value = "iterations";
  const draw = () => addPlot(card, columnSeries(runs, choice.value), { y: choice.value, xOptions: timeAxis(runs) });
  let chart = draw();
  choice.addEventListener("change", () => {
    const holder = chart.canvas.parentElement;
    chart.destroy();
    holder.remove();
    chart = draw();
  });

  for (const { name, notes, summary } of runs) {
    const lines = [
      ...notes,
      ...summary.notes,
      ...Object.entries(summary.faults).map(([fault, count]) => `${fault}: ${count}`),
    ];
    if (!lines.length) continue;
    const list = addCard(section, `Notes on ${name}`, "", runs.length === 1);
    for (const line of lines) add(list, "p", "note", line);
  }
}

/** @param {RunPage} page */
function drawRunPage(page) {
  const { runs } = page;
  const { recording, data_s: seconds, path_m: metres, threads } = runs[0].summary;
  const facts = [
    recording.split("/").filter(Boolean).pop(),
    `${figure(seconds)} s`,
    `${figure(metres)} m`,
    threads === 1 ? "1 thread" : `${threads} threads`,
  ];
  if (runs.some(({ summary }) => summary.interrupted)) facts.push("interrupted");
  const main = startPage(runs.map(({ name }) => name).join(" against "), [facts.join(" · ")], page.version);

  const top = addSection(main);
  addVerdict(top, page.verdict);
  if (page.table) addTable(top, page.table);
  else addFigures(top, runs[0]);

  addTrajectories(addSection(main, runs.length > 1 ? "Trajectories" : "Trajectory"), page);
  addInformation(main, runs);
  addScene(addSection(main, "In 3D"), page);
  addStates(main, runs);
  addReports(main, runs);
  addTiming(addSection(main, "Time"), runs);
  addPipelines(addSection(main, runs.length > 1 ? "Pipelines" : "Pipeline"), page);
  addDetails(addSection(main, "Details"), runs);
}

drawRunPage(pageData());
