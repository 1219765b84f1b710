// A pipeline's graph as a picture: each node stands to the right of its inputs.
"use strict";

const NODE = { width: 158, height: 44, columnStep: 214, rowStep: 60 };

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.textContent = text;
  return shape;
}

/**
 * Gives each node the free row nearest to its inputs', in which no edge runs behind a node.
 * Nodes with no edge go below.
 * @param {GraphNode[]} nodes Each after its inputs.
 */
function placeNodes(nodes) {
  /** @type {Map<string, {column: number, row: number}>} */
  const places = new Map();
  const taken = new Set();
  const readersOf = (/** @type {GraphNode} */ node) =>
    nodes.filter(({ inputs }) => inputs.some(({ from }) => from === node.name));
  const loose = nodes.filter((node) => !node.inputs.length && !readersOf(node).length);
  for (const node of nodes.filter((candidate) => !loose.includes(candidate))) {
    const sources = node.inputs.flatMap(({ from }) => places.get(from) || []);
    const column = Math.max(-1, ...sources.map((source) => source.column)) + 1;
    const wanted = sources.length ? Math.round(sources.reduce((sum, { row }) => sum + row, 0) / sources.length) : 0;
    const lastColumn = Math.max(column, ...readersOf(node).map((reader) => depthOf(reader, nodes) - 1));
    const cells = (/** @type {number} */ row) =>
      Array.from({ length: lastColumn - column + 1 }, (_, i) => `${column + i},${row}`);
    const rows = nodes.map((_, row) => row).sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
    const row = rows.find((candidate) => !cells(candidate).some((cell) => taken.has(cell))) || 0;
    for (const cell of cells(row)) taken.add(cell);
    places.set(node.name, { column, row });
  }
  const columns = Math.max(2, ...[...places.values()].map(({ column }) => column)) + 1;
  const below = Math.max(-1, ...[...places.values()].map(({ row }) => row)) + 1.3;
  loose.forEach(({ name }, i) => places.set(name, { column: i % columns, row: below + Math.floor(i / columns) }));
  return places;
}

/**
 * @param {GraphNode} node
 * @param {GraphNode[]} nodes
 * @returns {number}
 */
function depthOf(node, nodes) {
  const sources = nodes.filter(({ name }) => node.inputs.some(({ from }) => from === name));
  return Math.max(-1, ...sources.map((source) => depthOf(source, nodes))) + 1;
}

/**
 * @param {Element} card
 * @param {GraphNode[]} nodes
 * @param {Set<string>} changed The nodes to mark.
 */
function addGraph(card, nodes, changed) {
  const places = placeNodes(nodes);
  const corner = (/** @type {string} */ name) => {
    const { column, row } = places.get(name) || { column: 0, row: 0 };
    return { x: 2 + column * NODE.columnStep, y: 2 + row * NODE.rowStep };
  };
  const width = Math.max(0, ...nodes.map(({ name }) => corner(name).x)) + NODE.width + 2;
  const height = Math.max(0, ...nodes.map(({ name }) => corner(name).y)) + NODE.height + 2;
  const picture = addShape(card, "svg", {
    class: "graph",
    viewBox: `0 0 ${width} ${height}`,
    width: "100%",
    role: "img",
  });
  picture.style.maxWidth = `${width}px`;

  for (const node of nodes) {
    const { x, y } = corner(node.name);
    const [middle, bend] = [y + NODE.height / 2, NODE.columnStep - NODE.width];
    for (const { input, from } of node.inputs) {
      const [x0, y0] = [corner(from).x + NODE.width, corner(from).y + NODE.height / 2];
      const d = `M${x0},${y0} H${x - bend} C${x - bend / 2},${y0} ${x - bend / 2},${middle} ${x},${middle}`;
      addShape(addShape(picture, "path", { d }), "title", {}, `${node.name}.inputs.${input}: ${from}`);
    }
    const group = addShape(picture, "g", { class: `${node.role} ${changed.has(node.name) ? "changed" : ""}` });
    addShape(group, "title", {}, node.role);
    addShape(group, "rect", { x, y, width: NODE.width, height: NODE.height, rx: 8 });
    if (node.inputs.length) addShape(group, "circle", { cx: x, cy: middle, r: 3.5 });
    addShape(group, "text", { x: x + NODE.width / 2, y: y + 19 }, node.name);
    addShape(group, "text", { x: x + NODE.width / 2, y: y + 35 }, node.plugin);
  }
}
