// The treemap. A tile is one object, or the objects of one class under its parent.
const TITLE_HEIGHT = 20, TILE_MARGIN = 3, MIN_TILE_SIDE = 4, MAX_NESTING = 5, FIRST_LISTED = 8, MORE_LISTED = 200;

function readTiles({ tiles, names }) {
  const read = [];
  for (const [parent, name, via, count, bytes, own, isChain, address] of tiles) {
    const tile = { index: read.length, parent: read[parent], name: names[name], via: names[via], count, bytes, own, isChain, address, children: [] };
    tile.parent?.children.push(tile);
    read.push(tile);
  }
  return read;
}

// A tile's children, then what they leave of it.
function partsOf(tile) {
  const rest = tile.bytes - tile.own - sum(tile.children, (child) => child.bytes);
  const plain = (name, bytes) => ({ parent: tile, name, bytes, isPlain: true, children: [] });
  return [...tile.children, plain("own bytes", tile.own), plain("smaller things", rest)]
    .filter((part) => part.bytes > 0).sort((a, b) => b.bytes - a.bytes);
}

// Lays parts out in rows, each as long as it keeps its boxes nearest to squares.
function squarify(parts, { x, y, width, height }) {
  const scale = (width * height) / sum(parts, (part) => part.bytes);
  const boxes = [];
  for (let first = 0, end; first < parts.length && Math.min(width, height) >= 1; first = end) {
    const side = Math.min(width, height);
    const worstAspect = (area, last) => Math.max(
      (side * side * parts[first].bytes * scale) / (area * area), (area * area) / (side * side * last.bytes * scale));
    let area = parts[first].bytes * scale;
    for (end = first + 1; end < parts.length; end++) {
      const wider = area + parts[end].bytes * scale;
      if (worstAspect(wider, parts[end]) > worstAspect(area, parts[end - 1])) break;
      area = wider;
    }
    const thickness = area / side, isColumn = width >= height;
    let along = 0;
    for (const tile of parts.slice(first, end)) {
      const length = (tile.bytes * scale) / thickness;
      boxes.push(isColumn ? { tile, x, y: y + along, width: thickness, height: length }
        : { tile, x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (isColumn) { x += thickness; width -= thickness; } else { y += thickness; height -= thickness; }
  }
  return boxes;
}

const tileTitle = (tile) => shortName(tile.name) + (tile.count > 1 && tile.parent ? ` \u00d7 ${number(tile.count)}` : "");

// Tiles come largest first, so the classes that matter most never share a hue.
function huesByName({ tiles, names }) {
  const hues = [212, 152, 36, 275, 350, 188, 85, 16, 240, 315, 55];
  const classes = new Set(tiles.slice(1).map(([, name]) => names[name]));
  return new Map([...classes].map((name, rank) => [name, hues[rank % hues.length]]));
}

function describeTile(tile) {
  const share = `${size(tile.bytes)}, ${percent(tile.bytes, totals.liveBytes)} of the live heap`;
  if (!tile.parent) return [`${counted(tile.count, "live object")}: ${size(tile.bytes)}.`];
  if (tile.isPlain) return [nameSpan(tile.parent.name), `, ${tile.name}: ${share}.`];
  const isOne = tile.count === 1;
  return [
    isOne ? "" : `${tile.isChain ? "A chain or tree of " : ""}${number(tile.count)} \u00d7 `, nameSpan(tile.name),
    ` ${isOne || tile.isChain ? "retains" : "retain at least"} ${share}. ${isOne ? "It" : "The largest"} is at `, nameSpan(tile.address),
    tile.via ? ", held by " : "", nameSpan(tile.via), ".",
  ];
}

// Returns what the class table needs: the largest tile of a class, and a way to go there.
function showTreemap() {
  const frame = byId("treemap"), readout = byId("treemap-readout");
  const tileOf = new WeakMap(), hues = huesByName(report.treemap);
  const tiles = readTiles(report.treemap);
  let shown = tiles[0], zooms, listed = FIRST_LISTED;

  function drawBox({ tile, x, y, width, height }, depth, hue) {
    const isNested = tile.children.length > 0 && depth < MAX_NESTING && width > 90 && height > 2.5 * TITLE_HEIGHT;
    const box = element(depth ? "div" : "button", "tile");
    box.classList.toggle("plain", !!tile.isPlain && !depth);
    box.classList.toggle("leaf", !depth && !!tile.isPlain);
    box.classList.toggle("stacked", !isNested && height > 2 * TITLE_HEIGHT);
    Object.assign(box.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    box.style.setProperty("--hue", tile.isPlain ? hue : (hue = hues.get(tile.name)));
    box.style.setProperty("--depth", depth);
    if (width > 44 && height > TITLE_HEIGHT) box.append(element("span", "", tileTitle(tile)));
    if (width > (box.classList.contains("stacked") ? 70 : 200) && height > TITLE_HEIGHT) box.append(element("span", "", size(tile.bytes)));
    if (!depth) box.setAttribute("aria-label", `${tileTitle(tile)}, ${size(tile.bytes)}`);
    // Tab would have thousands of specks to get past; the list under the map leads to them.
    if (!depth && Math.min(width, height) < TITLE_HEIGHT / 2) box.tabIndex = -1;
    tileOf.set(box, tile);
    frame.append(box);
    if (isNested)
      drawParts(tile, { x: x + TILE_MARGIN, y: y + TITLE_HEIGHT + 1, width: width - 2 * TILE_MARGIN,
        height: height - TITLE_HEIGHT - 1 - TILE_MARGIN }, depth + 1, hue);
  }

  function drawParts(tile, area, depth, hue) {
    for (const box of squarify(partsOf(tile), area))
      if (Math.min(box.width, box.height) >= (depth ? MIN_TILE_SIDE : 1)) drawBox(box, depth, hue);
  }

  function drawList() {
    byId("treemap-list").replaceChildren(...shown.children.slice(0, listed).map((tile) => {
      const button = element("button", "", element("span", "name", tileTitle(tile)), element("span", "", size(tile.bytes)));
      button.onclick = () => zoom(tile);
      return element("li", "", button);
    }));
    byId("more-tiles").hidden = shown.children.length <= listed;
  }

  function draw() {
    drawList();
    frame.replaceChildren();
    drawParts(shown, { x: 0, y: 0, width: frame.clientWidth, height: frame.clientHeight }, 0, 0);
    const trail = [];
    for (let tile = shown; tile; tile = tile.parent) {
      const button = element("button", "", tileTitle(tile));
      button.onclick = () => zoom(tile);
      if (tile === shown) button.setAttribute("aria-current", "true");
      trail.unshift(element("li", "", button));
    }
    byId("trail").replaceChildren(...trail);
    readout.replaceChildren(...describeTile(shown));
  }

  function show(tile) {
    shown = tile;
    listed = FIRST_LISTED;
    draw();
  }

  // Each zoom is an entry in the browser's history, which has the tiles zoomed to so far.
  function zoom(tile) {
    if (!tile || tile === shown) return;
    history.pushState((zooms = [...zooms, tile.index]), "");
    show(tile);
    frame.focus({ preventScroll: true });
    frame.scrollIntoView({ block: "nearest" });
    byId("trail").scrollIntoView({ block: "nearest" });
  }

  // Goes back if the last zoom went in from here, and never adds an entry.
  function zoomOut() {
    if (!shown.parent) return;
    const hadFocus = byId("retained").contains(document.activeElement);
    if (zooms.at(-2) === shown.parent.index) {
      zooms = zooms.slice(0, -1);
      history.back();
    } else {
      history.replaceState((zooms = [...zooms.slice(0, -1), shown.parent.index]), "");
    }
    show(shown.parent);
    if (hadFocus) frame.focus({ preventScroll: true });
  }

  // A link in the menu makes an entry with no state, which leaves the zoom as it is.
  function restore() {
    const isKnown = Array.isArray(history.state) && tiles[history.state.at(-1)];
    history.replaceState((zooms = isKnown ? history.state : [shown.index]), "");
    const tile = tiles[zooms.at(-1)];
    if (tile !== shown) show(tile);
  }

  addEventListener("popstate", restore);
  byId("more-tiles").onclick = () => {
    const firstNew = listed;
    listed += MORE_LISTED;
    drawList();
    byId("treemap-list").children[firstNew].firstChild.focus();
  };

  const describeTarget = (event) => readout.replaceChildren(...describeTile(tileOf.get(event.target) ?? shown));
  // Not mouseover or mouseleave: a resting pointer gets those too, and would overrule the keyboard.
  for (const type of ["mousemove", "focusin"]) frame.addEventListener(type, describeTarget);
  frame.onclick = (event) => {
    const tile = tileOf.get(event.target);
    zoom(tile?.isPlain ? tile.parent : tile);
  };
  // On the document, since the box that had the focus is gone after Back.
  document.addEventListener("keydown", (event) => {
    const { top, bottom } = byId("retained").getBoundingClientRect();
    if (event.key === "Escape" && event.target !== byId("filter") && top < innerHeight && bottom > 0) zoomOut();
  });

  draw();
  restore();
  let drawnSize = `${frame.clientWidth} ${frame.clientHeight}`;
  new ResizeObserver(() => {
    const now = `${frame.clientWidth} ${frame.clientHeight}`;
    if (now !== drawnSize) draw();
    drawnSize = now;
  }).observe(frame);
  if (report.treemap.is_cut)
    byId("treemap-note").textContent = "To keep this page small, the least of the boxes are joined as \u201csmaller things\u201d.";
  return {
    tileOfClass: (name) => tiles.find((tile) => tile.parent && tile.name === name),
    reveal(tile) {
      zoom(tile);
      byId("retained").scrollIntoView();
    },
  };
}

const treemap = showTreemap();
