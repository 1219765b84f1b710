// The information in each of the pose's six directions over time, with the spans that were gated or rescued.
"use strict";

const DIRECTIONS = [0, 1, 2, 3, 4, 5];
const GATED_COLOUR = "#141b2b";
const RESCUED_COLOUR = "#ff5c39";

/**
 * The values of the first column whose name ends so, whichever node reports it.
 * @param {Run} run
 * @param {string} suffix
 */
function valuesEnding(run, suffix) {
  const column = run.columns.find(({ name }) => name.endsWith(suffix));
  return column ? column.values : [];
}

/**
 * @param {Run} run
 * @param {string} name
 */
function valuesOf(run, name) {
  const column = run.columns.find((candidate) => candidate.name === name);
  return column ? column.values : [];
}

/** @param {Run} run */
function spectrumOf(run) {
  return DIRECTIONS.map((k) => ({
    amplitude: valuesEnding(run, `.amplitude_${k}`),
    gate: valuesEnding(run, `.gate_${k}`),
    rescued: valuesEnding(run, `.rescued_${k}`),
  }));
}

/** @param {CanvasRenderingContext2D} context */
function hatching(context) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  Object.assign(pen, { strokeStyle: RESCUED_COLOUR, lineWidth: 2.2 });
  pen.stroke(new Path2D("M-1,7 L7,-1 M-1,1 L1,-1 M5,7 L7,5"));
  return context.createPattern(tile, "repeat") || RESCUED_COLOUR;
}

/**
 * @param {any} chart
 * @param {Run} run
 * @param {(amplitude: number) => string} shade
 */
function paintSpectrum({ ctx, scales }, run, shade) {
  const times = /** @type {number[]} */ (valuesOf(run, "time"));
  const hatch = hatching(ctx);
  spectrumOf(run).forEach(({ amplitude, gate, rescued }, k) => {
    const [top, bottom] = [k + 1.48, k + 0.52].map((y) => Math.round(scales.y.getPixelForValue(y)));
    amplitude.slice(0, -1).forEach((value, i) => {
      if (value === null) return;
      const [left, right] = [times[i], times[i + 1]].map((x) => Math.floor(scales.x.getPixelForValue(x)));
      const fill = (/** @type {string | CanvasPattern} */ style) => {
        ctx.fillStyle = style;
        ctx.fillRect(left, top, Math.max(1, right - left), bottom - top);
      };
      const passed = gate[i];
      fill(passed !== null && passed < 0.999 ? GATED_COLOUR : shade(value));
      if (rescued[i]) fill(hatch);
    });
  });
}

/**
 * @param {Element} card
 * @param {Run} run
 * @param {Run[]} runs All that share the colour scale.
 * @param {object} xOptions
 */
function addSpectrum(card, run, runs, xOptions) {
  const amplitudes = runs.flatMap(spectrumOf).flatMap(({ amplitude }) => amplitude.filter(Boolean).map(Number));
  const [low, max] = quantiles(new Float64Array(amplitudes), [0.01, 1]);
  const shade = (/** @type {number} */ amplitude) => `rgb(${ramp(Math.log(amplitude / low) / Math.log(max / low))})`;
  const ticks = DIRECTIONS.map((k) => ({ value: k + 1 }));
  addPlot(card, [], {
    y: "weakest → strongest",
    size: "short",
    xOptions,
    yOptions: {
      min: 0.5,
      max: 6.5,
      grid: { display: false },
      afterBuildTicks: (/** @type {any} */ scale) => (scale.ticks = ticks),
      ticks: { callback: String },
    },
    plugins: [{ id: "spectrum", afterDraw: (/** @type {any} */ chart) => paintSpectrum(chart, run, shade) }],
  });
  const scale = `linear-gradient(90deg, ${[0, 0.25, 0.5, 0.75, 1].map((fraction) => `rgb(${ramp(fraction)})`)})`;
  const legend = addLegend(card, [
    [scale, `√λ, ${figure(low)} to ${figure(max)}, logarithmic`],
    [GATED_COLOUR, "gated"],
    [`repeating-linear-gradient(135deg, ${RESCUED_COLOUR} 0 2px, #fff 2px 4px)`, "rescued"],
  ]);
  legend.getElementsByTagName("i")[0].className = "ramp";
}
