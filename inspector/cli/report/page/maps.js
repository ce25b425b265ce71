// The maps of the nursery and of the major heap: grids of cells, read with a pointer or arrow keys.
const blend = (colour, share) => `color-mix(in srgb, ${colour} ${Math.round(100 * share)}%, var(--empty))`;
// Anything at all must stand out from nothing.
const shade = (colour, part, whole) => blend(colour, part ? 0.25 + (0.75 * part) / whole : 0);

function cellMap(name, cells, describe) {
  const grid = byId(`${name}-map`), readout = byId(`${name}-readout`);
  const boxes = cells.map(() => element("i"));
  let current = 0;
  grid.hidden = !cells.length;
  grid.style.setProperty("--cell", `clamp(6px, ${cells.length > 1024 ? 0.8 : 1.2}vw, 14px)`);
  grid.append(...boxes);
  if (cells.length) readout.append(element("span", "quiet", "Point at a cell, or use the arrow keys, for its details."));

  function select(index) {
    if (!boxes[index]) return;
    boxes[current].classList.remove("current");
    boxes[(current = index)].classList.add("current");
    readout.textContent = describe(cells[index], index);
  }
  grid.onmousemove = (event) => select(boxes.indexOf(event.target));
  grid.onfocus = () => select(current);
  grid.onkeydown = (event) => {
    const row = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, Home: -current, End: cells.length - 1 - current }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    select(current + step);
  };
  return {
    boxes,
    paint(colourOf, legend) {
      boxes.forEach((box, index) => (box.style.background = colourOf(cells[index])));
      byId(`${name}-legend`).replaceChildren(...legendItems(legend));
    },
  };
}

const largestPin = (cell) => (cell.pinName ? ` (${cell.pins > 1 ? "the largest is " : ""}${cell.pinName})` : "");

function showNursery() {
  const { nursery } = report;
  if (!nursery.size) {
    byId("nursery").hidden = document.querySelector('nav [href="#nursery"]').hidden = true;
    return;
  }
  const cells = nursery.cells.map(([used, pins, name]) => ({ used, pins, pinName: nursery.names[name] }));
  byId("nursery-summary").textContent =
    `New objects fill ${size(sum(cells, (cell) => cell.used))} of ${size(nursery.size)}. ` +
    `After a collection, the largest gap between pinned objects would be ${size(nursery.largest_gap)}. ` +
    `A cell is ${size(nursery.cell_size)}.`;
  const describe = (cell, index) => `${offsetAddress(nursery.start, index * nursery.cell_size)}: ` +
    `${percent(cell.used, nursery.cell_size)} used` + (cell.pins ? `, ${counted(cell.pins, "pinned object")}` : "") + largestPin(cell);
  cellMap("nursery", cells, describe).paint(
    (cell) => (cell.pins ? "var(--alarm)" : shade("var(--accent)", cell.used, nursery.cell_size)),
    [["var(--empty)", "Free"], ["var(--accent)", "Used"], ["var(--alarm)", "Holds a pinned object"]]);
}

function describeBlocks(cell) {
  const what = cell.isLarge ? `${counted(cell.count, "large object")}, ${size(cell.used)}`
    : `${counted(cell.count, "block")}${cell.slotSize ? ` of ${cell.slotSize}-byte slots` : ""}, ${percent(cell.used, cell.room)} full`;
  if (!report.nursery.size) return `${cell.address}: ${what}`;
  return `${cell.address}: ${what}, ${counted(cell.cards, "marked card")}, ${counted(cell.pins, "pinned object")}${largestPin(cell)}`;
}

function showBlocks() {
  const { blocks } = report;
  const cells = blocks.cells.map(([address, isLarge, count, slotSize, used, room, cards, pins, name]) =>
    ({ address, isLarge, count, slotSize, used, room, cards, pins, pinName: blocks.names[name] }));
  const small = cells.filter((cell) => !cell.isLarge), large = cells.filter((cell) => cell.isLarge);
  const total = (some, key) => sum(some, (cell) => cell[key]);
  const most = (some, key) => Math.max(1, ...some.map((cell) => cell[key]));
  const eachCell = (some, shape, noun) => (some.length ? ` A ${shape} is ${most(some, "count") > 1 ? "up to " : ""}${counted(most(some, "count"), noun)}.` : "");
  byId("blocks-summary").textContent =
    `${counted(total(small, "count"), "block")} of ${size(blocks.block_size)}, ${percent(total(small, "used"), total(small, "room"))} full, and ` +
    `${counted(total(large, "count"), "large object")} of ${size(total(large, "used"))} in all. ` +
    (report.nursery.size ? `${counted(total(cells, "cards"), "card is", "cards are")} marked, for the next collection to scan.`
      : "This collector moves nothing, so it has no nursery, pins or cards.") +
    eachCell(small, "square", "block") + eachCell(large, "circle", "large object");

  const map = cellMap("block", cells, describeBlocks);
  map.boxes.forEach((box, index) => box.classList.toggle("large", !!cells[index].isLarge));
  const heat = (colour, key, noun) => {
    const top = most(cells, key);
    return [(cell) => shade(colour, cell[key], top), [["var(--empty)", "None"], [colour, counted(top, noun)]]];
  };
  const modes = {
    "Occupancy": [(cell) => shade("var(--accent)", cell.used, cell.room),
      [["var(--empty)", "Empty"], [shade("var(--accent)", 1, 2), "Half full"], ["var(--accent)", "Full"]]],
    "Marked cards": heat("var(--heat)", "cards", "marked card"),
    "Pins": heat("var(--alarm)", "pins", "pinned object"),
  };
  const buttons = Object.entries(modes).map(([title, painting]) => {
    const button = element("button", "", title);
    button.onclick = () => {
      buttons.forEach((each) => each.setAttribute("aria-pressed", each === button));
      map.paint(...painting);
    };
    return button;
  });
  byId("block-modes").append(...buttons);
  buttons[0].click();
  byId("block-legend").hidden = !cells.length;
  byId("block-modes").hidden = !cells.length || !report.nursery.size;
}

showNursery();
showBlocks();
