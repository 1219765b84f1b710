// The building blocks of a page. All text goes in as text, never as markup.
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

/** @returns {any} */
function pageData() {
  return JSON.parse(/** @type {HTMLElement} */ (document.getElementById("data")).textContent || "");
}

/**
 * Lays out the page, and returns its main part.
 * @param {string} title
 * @param {string[]} lines
 * @param {string} version
 */
function startPage(title, lines, version) {
  document.title = `${title} · Plait`;
  const header = add(document.body, "header");
  add(header, "div", "brand", "PLAIT");
  add(header, "h1", "", title);
  for (const line of lines) add(header, "p", "", line);
  const main = add(document.body, "main");
  add(document.body, "footer", "", `Plait ${version}. Drawn with Chart.js and three.js, both under the MIT licence.`);
  return main;
}

/**
 * Returns the grid that holds the section's cards.
 * @param {Element} main
 */
function addSection(main, title = "") {
  const section = add(main, "section");
  if (title) add(section, "h2", "", title);
  return add(section, "div", "cards");
}

/**
 * @param {Element} section
 * @param {string} title
 */
function addCard(section, title, caption = "", wide = false) {
  const card = add(section, "div", wide ? "card wide" : "card");
  if (title) add(card, "h3", "", title);
  if (title || caption) add(card, "p", "caption", caption);
  return card;
}

/**
 * @param {Element} section
 * @param {string[]} sentences
 */
function addVerdict(section, sentences) {
  if (!sentences.length) return;
  const card = add(section, "div", "card wide verdict");
  for (const sentence of sentences) add(card, "p", "", sentence);
}

/**
 * @param {Element} section
 * @param {Table} table
 */
function addTable(section, table) {
  const card = addCard(section, table.title, "", true);
  const element = add(add(card, "div", "scroll"), "table");
  const header = add(element, "tr");
  for (const name of table.header) add(header, "th", "", name);
  for (const cells of table.rows) {
    const row = add(element, "tr");
    for (const { text, best, failed, link } of cells) {
      const cell = add(row, "td", failed ? "failed" : best ? "best" : "", link ? "" : text);
      if (link) add(cell, "a", "", text).href = link.split("/").map(encodeURIComponent).join("/");
    }
  }
  const notes = add(card, "div", "notes");
  for (const note of table.notes) add(notes, "p", "note", note);
}

/**
 * @param {Element} card
 * @param {string[][]} entries Each a CSS background and what it means.
 */
function addLegend(card, entries) {
  const legend = add(card, "div", "legend");
  for (const [background, meaning] of entries) {
    const entry = add(legend, "span");
    add(entry, "i").style.background = background;
    entry.append(meaning);
  }
  return legend;
}

/** @param {number} value */
function figure(value) {
  if (!Number.isFinite(value)) return "–";
  return value.toLocaleString(
    "en",
    Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}
