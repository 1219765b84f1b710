// Uses the reports that tests/ci/browser has put into the folder REPORTS.
/* eslint-env node */
"use strict";

const assert = require("assert/strict");
const fs = require("fs");
const { fileURLToPath } = require("url");
const { test } = require("node:test");
const { Browser } = require("./browser.js");

function onPage(name, check) {
  test(name, { timeout: 120000 }, async () => {
    const browser = new Browser();
    try {
      await browser.open(`${process.env.REPORTS}/${name}/report.html`);
      await check(browser, await browser.evaluate(() => document.body.innerText));
      assert.equal(await browser.evaluate(() => document.querySelectorAll("img, header b").length), 0);
      assert.deepEqual(await browser.evaluate(emptyCharts), []);
      assert.deepEqual(browser.problems, []);
    } finally {
      await browser.close();
    }
  });
}

/** The charts that have data but no point inside their axes. */
function emptyCharts() {
  const drawn = (chart) => chart.data.datasets.some((_, i) =>
    chart.getDatasetMeta(i).data.some((point) => !point.skip && chart.isPointInArea(point)));
  const charts = Object.values(Chart.instances).filter((chart) => chart.data.datasets.length);
  return charts.filter((chart) => !drawn(chart)).map((chart) => chart.canvas.closest(".card").innerText);
}

function metresPerPixel() {
  const { x, y } = Object.values(Chart.instances)[0].scales;
  return [(x.max - x.min) / x.width, (y.max - y.min) / y.height];
}

/** For each spectrum, whether it has the colour of a gated span. */
function gatedSpectra() {
  const cards = [...document.querySelectorAll(".card")].filter((card) => card.innerText.includes("six directions"));
  return cards.map((card) => {
    const canvas = card.querySelector("canvas");
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    return new Uint32Array(pixels.buffer).includes(0xff2b1b14);
  });
}

onPage("compare", async (browser, text) => {
  for (const wanted of ["<img src=x onerror=alert(1)><!--", "One run can be luck", "From above", "From the side",
    "Error over time", "each measurement's share", "Extra states", "By stage", "fusion.plugin", "points of"]) {
    assert.ok(text.includes(wanted), wanted);
  }
  assert.deepEqual(await browser.evaluate(gatedSpectra), [true, false]);
  const changed = () => [...document.querySelectorAll(".changed text:first-of-type")].map((node) => node.textContent);
  assert.deepEqual(await browser.evaluate(changed), ["fusion", "fusion"]);

  const middle = await browser.evaluate(() => {
    document.querySelector(".scene").scrollIntoView({ block: "center" });
    return { x: innerWidth / 2, y: innerHeight / 2 };
  });
  for (let i = 0; i < 3; ++i) await browser.settle();
  const before = await browser.screenshot();
  assert.ok(before.equals(await browser.screenshot()), "the 3D view is at rest");
  await browser.drag(middle, { x: middle.x + 150, y: middle.y });
  assert.ok(!before.equals(await browser.screenshot()), "dragging turns the 3D view");
});

onPage("run", async (browser, text) => {
  assert.match(text, /position RMSE/);
  for (const width of [1280, 600]) {
    const window = { width, height: 900, deviceScaleFactor: 1, mobile: false };
    await browser.send("Emulation.setDeviceMetricsOverride", window);
    await browser.settle();
    await browser.settle();
    const [across, up] = await browser.evaluate(metresPerPixel);
    assert.ok(Math.abs(across / up - 1) < 0.03, `${across} and ${up} metres a pixel at a width of ${width}`);
  }
  const shown = await browser.evaluate(() => {
    Object.assign(document.querySelector("select"), { value: "ms" }).dispatchEvent(new Event("change"));
    return Object.values(Chart.instances).pop().options.scales.y.title.text;
  });
  assert.equal(shown, "ms");
});

onPage("bench", async (browser, text) => {
  for (const wanted of ["</script><b>stays text</b>", "× crashed", "Sweeps", "Error against time"]) {
    assert.ok(text.includes(wanted), wanted);
  }
  const links = await browser.evaluate(() => [...document.querySelectorAll("td a")].map((link) => link.href));
  assert.ok(links.length >= 6);
  for (const link of links) assert.ok(fs.existsSync(fileURLToPath(link)), link);
});
