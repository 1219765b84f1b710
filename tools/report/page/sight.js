// Where each measurement was blind, and which carried the pose.
"use strict";

const PARTLY_BLIND = { name: "blind in some direction", colour: "#8792a266" };
const WHOLLY_BLIND = { name: "idle, or sees nothing", colour: "#8792a2dd" };
const CARRYING = { name: "carries the pose", colour: "#c2509f", width: 5 };
const IMU_ALONE = { name: "IMU alone", colour: "#d93f36" };
const STATUSES = [
  { name: "degraded", colour: "#e9b824" },
  { name: "lost", colour: IMU_ALONE.colour },
];

/**
 * Adds the blind stretches behind a figure against time, and below it the times at which a run was degraded or lost.
 * @param {Figure} drawing
 * @param {RunPage} page
 * @returns {Figure}
 */
function shaded(drawing, { runs, stretches }) {
  // A first frame has no map to match, and so is always degraded.
  const statuses = STATUSES.filter(({ name }) => runs.some((run) => valuesOf(run, name).slice(1).some(Boolean)));
  /** @type {Figure["draw"]} */
  const draw = (group, view) => {
    /** @type {number[]} Where each line of labels ends. */
    const lineEnds = [];
    for (const { from, to, sensor } of passing(stretches)) {
      drawBox(group, [view.x(from), view.x(to)], [0, view.height]).attr("class", "stretch");
      const [left, right] = [Math.max(0, view.x(from)), Math.min(view.width, view.x(to))];
      const text = [`${sensor} blind, ${from.toFixed(1)} to ${seconds(to)}`, `${sensor} blind`].find(
        (label) => widthOf(label) + 12 < right - left,
      );
      if (!text) continue;
      const line = [...lineEnds, left].findIndex((end) => end <= left);
      lineEnds[line] = left + widthOf(text) + 12;
      const label = group.append("text").attr("class", "strong").text(text);
      label.attr("x", left + 6).attr("y", 15 * (1 + line));
    }
    for (const { name, colour } of statuses.filter((status) => !view.hidden.has(status.name))) {
      for (const run of runs.filter((one) => !view.hidden.has(one.name))) {
        const shares = valuesOf(run, name);
        drawStrip(group, run, view.x, [view.height - 5, view.height], (row) => (shares[row] ? colour : ""));
      }
    }
    drawing.draw(group, view);
  };
  /** @type {Figure["read"]} */
  const read = (px, py, view) => {
    const reading = drawing.read(px, py, view);
    const time = view.x.invert(px);
    const blind = stretches.filter(({ from, to }) => from <= time && time <= to);
    const rows = blind.map(({ sensor }) => ({ name: sensor, colour: PARTLY_BLIND.colour, text: "blind" }));
    return reading && { ...reading, rows: [...reading.rows, ...rows] };
  };
  return { ...drawing, draw, read, legend: [...drawing.legend, ...statuses] };
}

/**
 * A row for each measurement of each run, and one for the IMU where it was left alone.
 * @param {Run[]} runs
 */
function lanesOf(runs) {
  return runs.flatMap(({ name, sight }) => {
    const lanes = sight.lanes.map(({ node, blind, carried }) => ({
      node,
      spells: [
        ...blind.map((spell) => ({ ...spell, look: spell.directions === 6 ? WHOLLY_BLIND : PARTLY_BLIND })),
        ...carried.map((spell) => ({ ...spell, look: CARRYING })),
      ],
    }));
    if (sight.imu_alone.length)
      lanes.push({ node: "IMU", spells: sight.imu_alone.map((spell) => ({ ...spell, look: IMU_ALONE })) });
    return lanes.map((lane) => ({ ...lane, run: name, name: runs.length > 1 ? `${name}: ${lane.node}` : lane.node }));
  });
}

/** @param {Spell & {look: Look}} spell */
function spellInWords({ look, directions }) {
  if (look === WHOLLY_BLIND) return look.name;
  return `${look === PARTLY_BLIND ? "blind in" : "carries"} ${directions} of 6 directions`;
}

/**
 * @param {Run[]} runs
 * @returns {Figure}
 */
function sightFigure(runs) {
  const lanes = lanesOf(runs);
  const names = lanes.map(({ name }) => name);
  /** @type {Figure["draw"]} */
  const draw = (group, { x, y, width }) =>
    lanes.forEach(({ spells }, row) => {
      drawBox(group, [0, width], [y(row - 0.36), y(row + 0.36)]).attr("class", "lane");
      for (const { from, to, look } of spells) {
        const half = look === CARRYING ? 0.14 : 0.36;
        drawBox(group, [x(from), x(to)], [y(row - half), y(row + half)]).attr("fill", look.colour);
      }
    });
  /** @type {Figure["read"]} */
  const read = (px, _, { x }) => {
    const time = x.invert(px);
    const rows = lanes.flatMap(({ name, run, spells }) => {
      const now = spells.filter(({ from, to }) => from <= time && time <= to);
      return now.length ? [{ name, colour: runColour(run), text: now.map(spellInWords).join("; ") }] : [];
    });
    return { heading: seconds(time, 2), x: time, rows };
  };
  const data = () => [
    ["run", "measurement", "state", "from, s", "to, s", "directions"],
    ...lanes.flatMap(({ run, node, spells }) =>
      spells.map(({ look, from, to, directions }) => [run, node, look.name, from, to, directions]),
    ),
  ];
  return {
    ...{ title: "Who saw what", x: TIME, y: { label: "", names }, height: 24 * lanes.length, draw, read, data },
    legend: [PARTLY_BLIND, WHOLLY_BLIND, CARRYING, IMU_ALONE].filter((look) =>
      lanes.some(({ spells }) => spells.some((spell) => spell.look === look)),
    ),
    spans: (zoom) => ({ x: zoom ? zoom.x : timeline.whole, y: rowSpan(names) }),
  };
}

/**
 * @param {Element} main
 * @param {RunPage} page
 */
function addSight(main, page) {
  const runs = page.runs.filter(({ sight }) => sight.lanes.length);
  if (!runs.length) return;
  const caption =
    "A pose can move in six directions: three of turning and three of shifting. A measurement is blind in one if " +
    "moving that way changes nothing that it sees, and carries one that no other sees. " +
    "Spells under half a second are left out.";
  const card = addCard(addSection(main, "Where each sensor was blind"), "Who saw what", caption, true);
  new Chart(card, sightFigure(runs));
  addSentences(card, limitsOfSight(runs), "note");
}
