// Plots, on Chart.js.
"use strict";

const PALETTE = [
  "#2563c9",
  "#e08a12",
  "#17966b",
  "#c43d6b",
  "#7a55c7",
  "#1aa3b8",
  "#8c6239",
  "#7d8a1f",
  "#5d6979",
  "#e2593b",
];
const TRUTH_COLOUR = "#8792a2";

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#5d6979";
Chart.defaults.borderColor = "#edf0f4";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en";
Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 12, boxHeight: 8 });
Chart.defaults.plugins.legend.align = "end";

/** @param {number} index */
function colourOf(index) {
  return PALETTE[index % PALETTE.length];
}

/**
 * @param {string} title
 * @param {boolean | undefined} logarithmic
 * @param {object | undefined} options
 */
function axis(title, logarithmic, options) {
  const round = (/** @type {number} */ value) =>
    /^[125]e/.test(Number(value.toPrecision(6)).toExponential()) ? figure(value) : null;
  return {
    type: logarithmic ? "logarithmic" : "linear",
    title: { display: Boolean(title), text: title },
    ticks: logarithmic ? { callback: round, maxRotation: 0 } : { maxRotation: 0, includeBounds: false },
    ...options,
  };
}

/**
 * Draws lines. A series with no name stays out of the legend.
 * @param {Element} card
 * @param {Series[]} series
 * @param {Axes} axes
 */
function addPlot(card, series, axes) {
  const datasets = series.map(({ name, colour, points, style }) => ({
    label: name,
    data: points,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.6,
    borderJoinStyle: "round",
    pointRadius: 0,
    showLine: true,
    ...style,
  }));
  const label = (/** @type {any} */ { dataset, raw }) =>
    `${dataset.label}${raw.name ? ` on ${raw.name}` : ""} (${figure(raw.x)}, ${figure(raw.y)})`;
  const canvas = add(add(card, "div", `plot ${axes.size || ""}`), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${axes.y} against ${axes.x || "time"}`);
  return new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    plugins: axes.plugins || [],
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: { x: axis(axes.x || "time, s", axes.logX, axes.xOptions), y: axis(axes.y, axes.logY, axes.yOptions) },
      plugins: {
        legend: {
          display: series.some(({ name }) => name),
          labels: { filter: (/** @type {any} */ item) => item.text },
        },
        tooltip: { callbacks: { label } },
      },
    },
  });
}

/**
 * Draws paths so that a metre is as long on one axis as on the other, whatever the window's size.
 * @param {Element} card
 * @param {Series[]} series
 * @param {Axes} axes
 */
function addPlan(card, series, axes) {
  const [xs, ys] = [(/** @type {Point} */ p) => p.x, (/** @type {Point} */ p) => p.y || 0].map((pick) =>
    rangeOf(series.flatMap(({ points }) => points.map(pick))),
  );
  const margin = { left: 64, bottom: 52, legend: 32 };
  const fit = (/** @type {any} */ chart) => {
    const [width, height] = [chart.width - margin.left, chart.height - margin.bottom - margin.legend];
    const metresPerPixel = 1.1 * Math.max((xs.max - xs.min) / width, (ys.max - ys.min) / height, 1e-4);
    const span = (/** @type {typeof xs} */ { min, max }, /** @type {number} */ pixels) => ({
      min: (min + max - metresPerPixel * pixels) / 2,
      max: (min + max + metresPerPixel * pixels) / 2,
    });
    Object.assign(chart.config.options.scales.x, span(xs, width));
    Object.assign(chart.config.options.scales.y, span(ys, height));
  };
  return addPlot(card, series, {
    ...axes,
    xOptions: {
      afterFit: (/** @type {any} */ scale) => Object.assign(scale, { height: margin.bottom, paddingRight: 0 }),
    },
    yOptions: { afterFit: (/** @type {any} */ scale) => Object.assign(scale, { width: margin.left }) },
    plugins: [{ id: "equalAxes", start: fit, resize: fit }],
  });
}

/**
 * Draws one stacked bar for each label. The last part is grey.
 * @param {Element} card
 * @param {string[]} labels
 * @param {{name: string, values: number[]}[]} parts
 * @param {string} unit
 */
function addBars(card, labels, parts, unit) {
  const datasets = parts.map(({ name, values }, i) => ({
    label: name,
    data: values,
    backgroundColor: i === parts.length - 1 ? "#c5ccd6" : colourOf(i + 2),
    maxBarThickness: 44,
  }));
  return new Chart(add(add(card, "div", "plot"), "canvas"), {
    type: "bar",
    data: { labels, datasets },
    options: {
      indexAxis: "y",
      scales: { x: axis(unit, false, { stacked: true }), y: { stacked: true, grid: { display: false } } },
    },
  });
}

/** @param {(number | null)[]} values */
function rangeOf(values) {
  const known = /** @type {number[]} */ (values.filter(Number.isFinite));
  return {
    min: known.reduce((a, b) => Math.min(a, b), Infinity),
    max: known.reduce((a, b) => Math.max(a, b), -Infinity),
  };
}

/**
 * @param {Float64Array | Uint16Array} values These are sorted in place.
 * @param {number[]} shares
 */
function quantiles(values, shares) {
  values.sort();
  return shares.map((share) => values[Math.round(share * (values.length - 1))]);
}

/**
 * From deep blue at 0 through teal to yellow at 1, as red, green and blue from 0 to 255.
 * @param {number} fraction
 */
function ramp(fraction) {
  const stops = [
    [58, 82, 160],
    [44, 138, 172],
    [66, 184, 150],
    [168, 217, 120],
    [250, 238, 150],
  ];
  const place = Math.min(Math.max(fraction || 0, 0), 0.9999) * (stops.length - 1);
  const low = Math.floor(place);
  return stops[low].map((value, i) => Math.round(value + (place - low) * (stops[low + 1][i] - value)));
}
