// The report on one run, or on several of one recording.
"use strict";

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
 * @param {Element} section
 * @param {RunPage} page
 */
function addErrors(section, page) {
  const { runs, truth } = page;
  if (!truth && runs.length === 1) return;
  const title = truth ? "Error over time" : `Distance from ${runs[0].name}`;
  const series = runs.map(({ errors }, i) => ({ ...lookOf(runs, i), points: errors })).slice(truth ? 0 : 1);
  const axis = { label: truth ? "position error, m" : "distance, m", unit: "m", fromZero: true };
  new Chart(addCard(section, title, "", true), shaded(timeFigure(title, series, axis, 170), page));
}

/**
 * @param {Element} section
 * @param {RunPage} page
 */
function addTrajectories(section, { runs, truth }) {
  const paths = runs.map(({ path }, i) => ({ ...lookOf(runs, i), path }));
  if (truth) paths.unshift({ name: "truth", colour: `${TRUTH_COLOUR}66`, width: 8, path: truth });
  /** @type {(title: string, caption: string, across: number, up: number) => void} */
  const addView = (title, caption, across, up) => {
    const series = paths.map((one) => ({ ...one, points: one.path.map((p) => ({ x: p[across], y: p[up] })) }));
    const [x, y] = [across, up].map((k) => ({ label: `${"xyz"[k]}, m`, unit: "m" }));
    new Chart(addCard(section, title, caption), planeFigure(title, series, x, y, up === 1));
  };
  const [width, depth] = [0, 1].map((k) => d3.deviation(paths[0].path.map((p) => p[k])));
  const unaligned = runs.length > 1 ? "From a common start." : "In the run's own frame.";
  addView("From above", truth ? "The truth is laid onto the estimate, and so shares its tilt." : unaligned, 0, 1);
  addView("From the side", "Height has its own scale.", depth > width ? 1 : 0, 2);
}

/**
 * Every other column that varies. There are many, so they are drawn only when asked for.
 * @param {Element} main
 * @param {Run[]} runs
 */
function addReports(main, runs) {
  const elsewhere = /^(time|ms|degraded|lost)$|^ms\.|\.(share|blind|carried)\.|\.(amplitude|floor|gate|rescued)_\d$/;
  const varies = (/** @type {(number | null)[]} */ values) => new Set(values.filter((v) => v !== null)).size > 1;
  const names = columnNames(
    runs,
    (name, run) => !elsewhere.test(name) && !isState(name.replace(/_sigma$/, ""), run) && varies(valuesOf(run, name)),
  );
  if (!names.length) return;
  const draw = (/** @type {Element} */ fold) => {
    const cards = add(fold, "div", "cards");
    for (const name of names)
      new Chart(addCard(cards, name), timeFigure(name, columnSeries(runs, name), { label: name }));
  };
  add(addFold(add(main, "section"), draw), "h2", "", "What the nodes report");
}

/**
 * @param {Element} section
 * @param {Run[]} runs
 */
function addTiming(section, runs) {
  /** @type {Record<string, string>} */
  const greys = {
    "(start-up)": "#c5ccd6",
    "(frame loop)": "#939eae",
    "(backends)": "#586375",
    "(preparation)": "#3b4452",
  };
  const names = [...new Set(runs.flatMap(({ stages }) => stages.map(({ name }) => name)))];
  const parts = [...names.filter((name) => !name.startsWith("(")), ...Object.keys(greys)]
    .map((name) => ({
      name,
      colour: name.startsWith("(") ? greys[name] : partColour(name),
      values: runs.map(({ stages }) => (stages.find((stage) => stage.name === name) || { ms: 0 }).ms),
    }))
    .filter(({ values }) => values.some(Boolean));
  const caption =
    "Start-up is the rehearsal of the first second, spread over the run. The frame loop is the host's own work. " +
    "Backends work beside the loop.";
  const axis = { label: "mean time per frame, ms", unit: "ms", fromZero: true };
  new Chart(
    addCard(section, "By stage", caption),
    barFigure(
      "By stage",
      runs.map(({ name }) => name),
      parts,
      axis,
    ),
  );
  const overall = timeFigure("Time per frame", columnSeries(runs, "ms"), { label: "time, ms", unit: "ms", log: true });
  new Chart(addCard(section, "Over the run", "The frame loop's wall time."), overall);
}

/**
 * @param {Element} section
 * @param {RunPage} page
 */
function addPipelines(section, { runs, differences }) {
  if (runs.length > 1) {
    const notes = differences.rows.length ? [] : ["The pipelines are the same."];
    const draw = (/** @type {Element} */ fold) => addTable(fold, { ...differences, notes });
    const heading = addFold(addCard(section, "", "", true), draw, differences.rows.length <= 15);
    add(heading, "h3", "", `Every setting that differs (${differences.rows.length})`);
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
  const draw = () =>
    new Chart(card, timeFigure(choice.value, columnSeries(runs, choice.value), { label: choice.value }));
  let chart = draw();
  choice.addEventListener("change", () => {
    chart.remove();
    chart = draw();
  });

  for (const { name, notes, summary } of runs) {
    const lines = [
      ...notes,
      ...summary.notes,
      ...Object.entries(summary.faults).map(([fault, count]) => `${fault}: ${count}`),
    ];
    if (!lines.length) continue;
    addSentences(addCard(section, `Notes on ${name}`, "", runs.length === 1), lines, "note");
  }
}

/** @param {RunPage} page */
function drawRunPage(page) {
  const { runs } = page;
  const { recording, data_s: duration, path_m: metres, threads } = runs[0].summary;
  const facts = [
    recording.split("/").filter(Boolean).pop(),
    seconds(duration),
    `${figure(metres)} m`,
    threads === 1 ? "1 thread" : `${threads} threads`,
  ];
  if (runs.some(({ summary }) => summary.interrupted)) facts.push("interrupted");
  const [first, ...others] = runs.map(({ name }) => name);
  const main = startPage(
    others.length ? `${first} against ${listed(others)}` : first,
    [facts.join(" · ")],
    page.version,
  );

  timeline.whole = [0, d3.max(runs.flatMap((run) => valuesOf(run, "time"))) || 1];

  const top = addSection(main);
  if (!page.table) addFigures(top, runs[0]);
  addStory(top, page);
  addErrors(top, page);
  if (page.table) addTable(addCard(top, page.table.title, "", true), page.table);

  addSight(main, page);
  addTrajectories(addSection(main, runs.length > 1 ? "Trajectories" : "Trajectory"), page);
  addScene(addSection(main, "In 3D"), page);
  addInformation(main, runs);
  addStates(main, runs);
  addReports(main, runs);
  addTiming(addSection(main, "Time"), runs);
  addPipelines(addSection(main, runs.length > 1 ? "Pipelines" : "Pipeline"), page);
  addDetails(addSection(main, "Details"), runs);
}

drawRunPage(pageData());
