// The top of the report, in plain words: what differs, who won and why.
"use strict";

const MOST_STRETCHES_TOLD = 2;
const MOST_CHANGES_TOLD = 3;
/** Errors that differ by less than this factor leave no gap to explain. */
const CLEAR_RATIO = 1.25;

/** @param {number} metres */
function distance(metres) {
  return metres < 1 ? `${figure(1000 * metres, metres < 0.1 ? 2 : 3)} mm` : `${figure(metres)} m`;
}

/**
 * Gathers the runs of which the same is to be said.
 * @param {Run[]} runs
 * @param {(run: Run, index: number) => string} say Empty for nothing.
 * @returns {{words: string, names: string, all: boolean}[]}
 */
function gathered(runs, say) {
  const said = runs.map(say);
  return [...new Set(said.filter(Boolean))].map((words) => {
    const names = runs.filter((_, i) => said[i] === words).map(({ name }) => name);
    return { words, names: listed(names), all: names.length === runs.length };
  });
}

/**
 * How a run's pipeline differs from the first: the nodes' plugins, or else the settings.
 * @param {RunPage} page
 * @param {number} index
 */
function changesOf({ runs, differences }, index) {
  const changes = differences.rows
    .map((row) => ({ key: row[0].text, first: row[1].text, own: row[index + 1].text }))
    .filter(({ first, own }) => first !== own);
  if (!changes.length) return `The same settings as ${runs[0].name}.`;
  const nodes = changes.filter(({ key }) => key.endsWith(".plugin"));
  const swapped = nodes.filter(({ first, own }) => first !== "–" && own !== "–");
  const told = (swapped.length ? swapped : nodes.length ? nodes : changes).slice(0, MOST_CHANGES_TOLD);
  const words = told.map(({ key, first, own }) => {
    const node = key.replace(/\.plugin$/, "");
    return own === "–" ? `no ${node}` : `${node} is ${own}${first === "–" ? "" : `, not ${first}`}`;
  });
  const more = changes.length - told.length;
  if (more) words.push(`${more} more ${more > 1 ? "settings" : "setting"}`);
  return `Against ${runs[0].name}: ${words.join("; ")}.`;
}

/**
 * The stretches that set a part of the run apart.
 * @param {Stretch[]} stretches
 */
function passing(stretches) {
  return stretches.filter(({ throughout }) => !throughout);
}

/** @param {Relief | null} relief */
function reliefInWords(relief) {
  if (!relief) return "";
  const carriers = relief.imu_alone ? [...relief.nodes, "IMU alone"] : relief.nodes;
  if (!carriers.length) return "An ungated measurement carried the pose";
  return `The ${carriers.join(relief.imu_alone ? " and at times the " : " and the ")} carried the pose`;
}

/**
 * @param {Stretch} stretch
 * @param {Run[]} runs
 */
function stretchInWords({ from, to, sensor, directions, throughout, relief }, runs) {
  const how = directions === 6 ? "saw nothing" : `was blind in ${directions} of the pose's 6 directions`;
  const reliefs = gathered(runs, (_, i) => reliefInWords(relief[i]));
  const carried = reliefs.map(({ words, names, all }) => ` ${words}${all ? "" : ` in ${names}`}.`);
  const when = throughout ? "Nearly throughout," : `From ${from.toFixed(1)} to ${seconds(to)}`;
  return `${when} the ${sensor} ${how}.${carried.join("")}`;
}

/** @param {RunPage} page */
function blindnessInWords({ runs, stretches }) {
  const lengthOf = (/** @type {Spell} */ { from, to }) => to - from;
  const longest = passing(stretches)
    .sort((a, b) => lengthOf(b) - lengthOf(a))
    .slice(0, MOST_STRETCHES_TOLD);
  const told = longest.filter((one) => lengthOf(one) > lengthOf(longest[0]) / 4);
  const sentences = told.map((one) => stretchInWords(one, runs));
  const more = passing(stretches).length - told.length;
  if (more)
    sentences[told.length - 1] += ` (${more} shorter ${more > 1 ? "stretches are" : "stretch is"} marked below.)`;
  sentences.push(...stretches.filter(({ throughout }) => throughout).map((one) => stretchInWords(one, runs)));
  const isKnown = runs.some(({ sight }) => sight.itemised);
  if (isKnown && !stretches.length) sentences.push("No sensor was blind for as long as half a second.");
  return sentences;
}

/** @param {Run[]} runs */
function limitsOfSight(runs) {
  const vague = runs.filter(({ sight }) => !sight.itemised && sight.lanes.length > 1).map(({ name }) => name);
  if (!vague.length) return [];
  return [
    `The fusion of ${listed(vague)} does not report each measurement's directions, so one shows as blind only ` +
      "where it gave nothing, or where all were blind together.",
  ];
}

/**
 * The runs that have an error against the truth, the least first.
 * @param {Run[]} runs
 */
function ranked(runs) {
  const scored = runs.flatMap((run) => (typeof run.ate_m === "number" ? [{ ...run, error: run.ate_m }] : []));
  return scored.sort((a, b) => a.error - b.error);
}

/**
 * The best run and the worst, if they clearly differ.
 * @param {Run[]} runs
 */
function gapOf(runs) {
  const [best, ...others] = ranked(runs);
  const worst = others.pop();
  return worst && worst.error >= CLEAR_RATIO * best.error ? { best, worst } : null;
}

/**
 * Whether the error grew where a sensor was blind, or elsewhere.
 * @param {RunPage} page
 */
function slipInWords({ runs, stretches }) {
  const slips = ranked(runs).flatMap(({ name, slip }) => (slip ? [{ name, ...slip }] : []));
  if (!passing(stretches).length || !slips.length) return [];
  const [best, worst] = [slips[0], slips[slips.length - 1]];
  const drift = (/** @type {typeof best} */ { name, blind_m: blind, elsewhere_m: elsewhere }) =>
    `${name} drifted ${distance(blind)} while a sensor was blind and ${distance(elsewhere)} elsewhere`;
  if (best === worst) return [`${drift(best)}.`];
  const both = `${drift(worst)}; ${best.name}, ${distance(best.blind_m)} and ${distance(best.elsewhere_m)}.`;
  const [blind, elsewhere] = [worst.blind_m - best.blind_m, worst.elsewhere_m - best.elsewhere_m];
  if (!gapOf(runs) || Math.max(blind, elsewhere) <= 0) return [both];
  if (blind > 3 * elsewhere) return [`The gap opens where a sensor is blind: ${both}`];
  if (elsewhere > 3 * blind) return [`The gap opens where no sensor is blind: ${both}`];
  return [`The gap grows with or without blindness: ${both}`];
}

/**
 * A node that carried the pose, and that the best run does not share with the worst, is the first suspect.
 * @param {RunPage} page
 */
function carriersInWords({ runs, stretches }) {
  const gap = gapOf(runs);
  if (!gap) return [];
  const carriers = new Set(stretches.flatMap(({ relief }) => relief.flatMap((one) => (one ? one.nodes : []))));
  return [...carriers].flatMap((node) => {
    const pluginIn = (/** @type {Run} */ { summary }) =>
      (summary.graph.find(({ name }) => name === node) || { plugin: "" }).plugin;
    const [winner, loser] = [gap.best, gap.worst].map(pluginIn);
    if (!winner || winner === loser) return [];
    const other = loser ? `uses ${loser}` : "has none";
    return [`One suspect is the ${node}: ${gap.best.name} uses ${winner} for it, where ${gap.worst.name} ${other}.`];
  });
}

/** @param {Run[]} runs */
function gatesInWords(runs) {
  const often = (/** @type {Run} */ { sight: { gated } }) =>
    gated === null ? "" : gated ? `in ${figure(100 * gated, 2)}% of the frames` : "almost never";
  const counts = gathered(runs, often).map(({ words, names, all }) => (all ? words : `${words} in ${names}`));
  const idle = runs.length > 1 && runs.every(({ sight }) => sight.gated === 0) ? ", so it sets no run apart" : "";
  return counts.length ? [`The fusion's gate, which discounts weak directions, acted ${listed(counts)}${idle}.`] : [];
}

/**
 * @param {Element} part
 * @param {Run[]} runs
 */
function addRanking(part, runs) {
  const scored = ranked(runs);
  if (scored.length < 2) return;
  add(part, "small", "", "Position error (RMSE) of the runs drawn below; less is better.");
  const grid = add(part, "div", "ranking");
  for (const { name, error, summary } of scored) {
    add(grid, "span", "", summary.lost_frames ? `${name} (lost track)` : name);
    const width = `${(100 * error) / scored[scored.length - 1].error}%`;
    Object.assign(add(grid, "i").style, { width, background: runColour(name) });
    add(grid, "span", "", distance(error));
  }
}

/**
 * @param {Element} section
 * @param {RunPage} page
 */
function addStory(section, page) {
  const { runs, verdict } = page;
  const why = [
    ...blindnessInWords(page),
    ...slipInWords(page),
    ...carriersInWords(page),
    ...gatesInWords(runs),
    ...limitsOfSight(runs),
  ];
  if (runs.length === 1 && !verdict.length && !why.length) return;
  const story = add(section, "div", "card wide story");
  const addPart = (/** @type {string} */ title) => {
    const part = add(story, "div");
    add(part, "h3", "", title);
    return part;
  };
  if (runs.length > 1) {
    const part = addPart("What differs");
    runs.forEach(({ name, description }, i) => {
      const line = add(part, "p");
      add(line, "i").style.background = runColour(name);
      add(line, "b", "", name);
      if (description) line.append(`: ${description}`);
      if (i) add(line, "small", "", changesOf(page, i));
    });
  }
  if (verdict.length) {
    const part = addPart("Who won");
    addRanking(part, runs);
    addSentences(add(part, "div", "verdict"), verdict);
  }
  if (why.length) addSentences(addPart(runs.length > 1 ? "Why" : "What happened"), why);
}
