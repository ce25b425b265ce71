// The class table, sorted by any column and filtered by name.
// It takes a name in any form that the page shows (in full, short, abridged, or with a box's count),
// and as C# spells it.
const KEYWORDS = new Map(Object.entries({
  bool: "boolean", short: "int16", ushort: "uint16", int: "int32", uint: "uint32", long: "int64",
  ulong: "uint64", nint: "intptr", nuint: "uintptr", float: "single",
}));

function nameFilter(pattern) {
  const typed = pattern.replace(/\s*\u00d7.*/, "").toLowerCase().replace(/\s+/g, "")
    .replace(/`\d+/g, "<*>").replace(/<(,*)>/g, (_, commas) => `<*${commas.replaceAll(",", ",*")}>`)
    .replace(/([\w.]+)\?/g, "nullable<$1>");
  // Any namespace may have been left out before a type argument.
  const meaning = (token) =>
    KEYWORDS.has(token) ? `(?:${token}|${KEYWORDS.get(token)})`
      : token === "<" || token === "," ? `${token}(?:[^<>,]*\\.)?`
      : token === "+" || token === "/" ? `[.${token}]`
      : token.replace(/[^\p{L}\p{N}_]/u, (mark) => `\\u{${mark.codePointAt(0).toString(16)}}`);
  const pieces = typed.split(/[*\u2026]/).map((piece) => new RegExp(piece.replace(/[\p{L}\p{N}_]+|./gsu, meaning), "gu"));
  return (row) => {
    const name = (row.squeezed ??= row.lowerName.replace(/\s+/g, ""));
    let at = 0;
    return pieces.every((piece) => {
      piece.lastIndex = at;
      const isFound = piece.test(name);
      at = piece.lastIndex;
      return isFound;
    });
  };
}

function classPath([count, bytes, chained, root, ...steps]) {
  const { names } = report.classes;
  const how = count === 1 ? "held by" : chained ? "most of them further along a chain like this" : "held like this";
  const path = { root: names[root], steps: [] };
  for (let at = 0; at < steps.length; at += 2) path.steps.push({ via: names[steps[at]], what: names[steps[at + 1]] });
  return element("div", "", element("p", "", `${counted(count, "object")}, ${size(bytes)}, ${how}:`), pathList(path));
}

function classDetails(row) {
  const paths = report.classes.paths[row.index], tile = treemap.tileOfClass(row.name);
  const button = tile && element("button", "reveal", "Show its box in the treemap");
  if (button) button.onclick = () => treemap.reveal(tile);
  const note = !row.liveCount ? "All of these are garbage that has not been collected yet."
    : !paths ? "To keep this page small, it leaves out the paths to this class." : "";
  return [element("p", "quiet", note), ...(paths ?? []).map(classPath),
    paths && leftOut(row.liveCount - sum(paths, ([count]) => count), "object on another path", "objects on other paths"), button];
}

function toggleDetails(row, line, button) {
  const isOpen = button.getAttribute("aria-expanded") === "true";
  button.setAttribute("aria-expanded", !isOpen);
  if (isOpen) return line.nextSibling.remove();
  const cell = element("td", "text", ...classDetails(row));
  cell.colSpan = line.cells.length;
  line.after(element("tr", "details", cell));
}

function showClasses() {
  const FIRST_ROWS = 30, MORE_ROWS = 500;
  const columns = [
    { title: "Class", key: "name" },
    { title: "Objects", key: "count", format: number },
    { title: "Bytes", key: "bytes", format: size },
    { title: "Live objects", key: "liveCount", format: number },
    { title: "Live bytes", key: "liveBytes", format: size },
    { title: "Retained, at least", key: "retained", format: size },
  ];
  const rows = report.classes.rows.map(classRow);
  const view = byId("class-table");
  let sortedBy, isAscending, limit = FIRST_ROWS;

  function drawRow(row, largest) {
    const button = element("button", "name", row.name);
    button.setAttribute("aria-expanded", false);
    const line = element("tr", "", element("td", "text", button), ...columns.slice(1).map((column) => {
      const cell = tableCell(column, row);
      if (column === sortedBy) {
        cell.classList.add("share");
        cell.style.setProperty("--share", `${(100 * row[column.key]) / largest}%`);
      }
      return cell;
    }));
    line.onclick = () => getSelection().isCollapsed && toggleDetails(row, line, button);
    return line;
  }

  function draw() {
    const matching = rows.filter(nameFilter(byId("filter").value));
    const largest = matching.reduce((most, row) => Math.max(most, row[sortedBy.key]), 1);
    view.tBodies[0].replaceChildren(...matching.slice(0, limit).map((row) => drawRow(row, largest)));
    byId("class-count").textContent = (matching.length > limit ? `${number(limit)} of ` : "") +
      `${counted(matching.length, "class", "classes")}, ${size(sum(matching, (row) => row.bytes))}`;
    byId("more-classes").hidden = matching.length <= limit;
  }

  function sortBy(column) {
    isAscending = column === sortedBy ? !isAscending : !column.format;
    sortedBy = column;
    const key = column.format ? column.key : "lowerName";
    rows.sort((a, b) => ((a[key] > b[key]) - (a[key] < b[key])) * (isAscending ? 1 : -1));
    for (const each of columns) each.header.removeAttribute("aria-sort");
    column.header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    draw();
  }

  for (const column of columns) {
    const button = element("button", "", column.title);
    button.onclick = () => sortBy(column);
    view.tHead.rows[0].append((column.header = element("th", column.format ? "" : "text", button)));
  }
  byId("filter").oninput = () => { limit = FIRST_ROWS; draw(); };
  byId("more-classes").onclick = () => {
    const firstNew = limit;
    limit += MORE_ROWS;
    draw();
    view.tBodies[0].rows[firstNew].querySelector("button").focus();
  };
  sortBy(columns[2]);

  if (report.classes.left_out)
    byId("class-note").textContent =
      `To keep this page small, it leaves out ${counted(report.classes.left_out, "lesser class", "lesser classes")}, with ` +
      `${size(totals.bytes - sum(rows, (row) => row.bytes))} in all. pinspect histogram --json lists every one.`;
}

showClasses();
