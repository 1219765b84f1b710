// The report on a calibration.
"use strict";

/**
 * @typedef {object} CalibrationPage
 * @property {string} version
 * @property {string} title
 * @property {string} headline
 * @property {number} seconds Of the recording, in each pass.
 * @property {number} passes
 * @property {Table} table
 * @property {string[]} notes
 * @property {{camera: string, guessed: boolean, before: string, after: string}[]} pictures
 * @property {{title: string, unit: string, curves: Curve[]}[]} charts
 */

/**
 * The page may load nothing, not even from its own data, so the picture is decoded onto a canvas.
 * @param {Element} card
 * @param {string} png In base 64.
 */
async function addPng(card, png) {
  const canvas = add(card, "canvas");
  canvas.style.width = "100%";
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).drawImage(bitmap, 0, 0);
}

/** @param {CalibrationPage} page */
function drawCalibrationPage(page) {
  const main = startPage(`Calibration from ${page.title}`, [page.headline], page.version);
  const top = addSection(main);
  addTable(addCard(top, page.table.title, "A rotation is shown as a rotation vector.", true), page.table);
  if (page.notes.length) {
    const card = addCard(top, "Notes", "", true);
    card.style.whiteSpace = "pre-wrap";
    addSentences(card, page.notes, "note");
  }

  for (const { camera, guessed, before, after } of page.pictures) {
    const section = addSection(main, `LiDAR points on ${camera}`);
    const start = guessed ? "With the first guess at the mountings that were not given." : "With the rig as given.";
    addPng(addCard(section, "Before", start), before);
    addPng(addCard(section, "After", "Red is near, blue far. The colour should change at objects' edges."), after);
  }

  if (!page.charts.length) return;
  const section = addSection(main, "Convergence");
  const about =
    `The estimator played ${seconds(page.seconds, 0)} of the recording ${page.passes} times, shown end to end. ` +
    "Each line is an estimate less the last pass's result, with the filter's σ. Every pass starts with a wide σ again.";
  add(section, "p", "caption wide", about);
  timeline.whole = [0, page.passes * page.seconds];
  for (const { title, unit, curves } of page.charts) {
    const series = curves.map((curve) => ({ ...curve, colour: runColour(curve.name), width: 1.4 }));
    new Chart(addCard(section, title), timeFigure(title, series, { label: unit, unit }));
  }
}

drawCalibrationPage(pageData());
