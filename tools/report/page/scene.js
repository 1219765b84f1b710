// The map, the trajectories and the loops in 3D, on three.js. It draws only when the view changes.
"use strict";

const LOOP_COLOUR = "#ff4d8d";

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/**
 * Colours by height, with the lowest and highest fiftieth of the points at the ramp's ends.
 * @param {Uint16Array} steps
 */
function heightColours(steps) {
  const heights = steps.filter((_, i) => i % 3 === 2).sort();
  const [low, high] = [0.02, 0.98].map((share) => heights[Math.floor(share * heights.length)]);
  const colours = new Uint8Array(steps.length);
  for (let i = 0; i < steps.length; i += 3) colours.set(ramp((steps[i + 2] - low) / (high - low)), i);
  return colours;
}

/**
 * @param {PackedMap} map
 * @param {any} centre
 */
function mapObject(map, centre) {
  const steps = new Uint16Array(bytesOf(map.positions).buffer);
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(steps, 3));
  geometry.setAttribute(
    "color",
    new THREE.BufferAttribute(map.colours ? bytesOf(map.colours) : heightColours(steps), 3, true),
  );
  const material = new THREE.PointsMaterial({ size: 2, sizeAttenuation: false, vertexColors: THREE.VertexColors });
  const points = new THREE.Points(geometry, material);
  points.scale.setScalar(map.step);
  points.position.fromArray(map.origin).sub(centre);
  return points;
}

/**
 * A line that shows through the map. It is taken from `centre`, since the graphics card has single precision.
 * @param {any} Kind THREE.Line or THREE.LineSegments.
 * @param {Position[]} positions
 * @param {string} color
 * @param {any} centre
 */
function lineObject(Kind, positions, color, centre) {
  const geometry = new THREE.BufferGeometry().setFromPoints(positions.map((p) => new THREE.Vector3(...p).sub(centre)));
  const line = new Kind(geometry, new THREE.LineBasicMaterial({ color, depthTest: false }));
  line.add(
    new THREE.Points(geometry, new THREE.PointsMaterial({ color, depthTest: false, size: 3, sizeAttenuation: false })),
  );
  line.traverse((/** @type {any} */ part) => (part.renderOrder = 1));
  return line;
}

/**
 * @param {RunPage} page
 * @returns {{scene: any, radius: number}}
 */
function buildScene({ runs, truth, map }) {
  const box = new THREE.Box3().setFromPoints((truth || runs[0].path).map((p) => new THREE.Vector3(...p)));
  const centre = box.getCenter(new THREE.Vector3());
  const radius = Math.max(box.getSize(new THREE.Vector3()).length() / 2, map ? 12 : 1);
  const scene = new THREE.Scene();
  scene.background = new THREE.Color("#0d1422");
  if (map) {
    scene.add(mapObject(map, centre));
  } else {
    const grid = new THREE.GridHelper(2.4 * radius, 24, "#22304a", "#22304a").rotateX(Math.PI / 2);
    grid.position.z = box.min.z - centre.z;
    scene.add(grid);
  }
  if (truth) scene.add(lineObject(THREE.Line, truth, TRUTH_COLOUR, centre));
  runs.forEach(({ path, loops }, i) => {
    scene.add(
      lineObject(THREE.Line, path, colourOf(i), centre),
      lineObject(THREE.LineSegments, loops, LOOP_COLOUR, centre),
    );
  });
  return { scene, radius };
}

/**
 * @param {Element} card
 * @param {RunPage} page
 */
function addScene(card, page) {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("webgl", { antialias: true });
  if (!context) {
    add(card, "p", "note", "The 3D view needs WebGL, which this browser has turned off.");
    return;
  }
  const holder = add(card, "div", "scene");
  holder.appendChild(canvas);
  const renderer = new THREE.WebGLRenderer({ canvas, context });
  renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
  const { scene, radius } = buildScene(page);
  const camera = new THREE.PerspectiveCamera(40, 1, radius / 200, radius * 100);
  camera.up.set(0, 0, 1);
  camera.position.set(-0.9 * radius, -1.7 * radius, 1.5 * radius);
  const controls = new THREE.OrbitControls(camera, canvas);

  let requested = false;
  const draw = () => {
    requested = false;
    renderer.render(scene, camera);
  };
  controls.addEventListener("change", () => {
    if (!requested) requestAnimationFrame(draw);
    requested = true;
  });
  new ResizeObserver(() => {
    renderer.setSize(holder.clientWidth, holder.clientHeight);
    camera.aspect = holder.clientWidth / holder.clientHeight;
    camera.updateProjectionMatrix();
    draw();
  }).observe(holder);

  const legend = page.runs.map(({ name }, i) => [colourOf(i), name]);
  if (page.truth) legend.push([TRUTH_COLOUR, "truth"]);
  if (page.runs.some(({ loops }) => loops.length)) legend.push([LOOP_COLOUR, "loops"]);
  addLegend(card, legend);
}
