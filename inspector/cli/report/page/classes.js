// The class table, sorted by any column and filtered by name.
function nameFilter(pattern) {
  const pieces = pattern.trim().toLowerCase().split("*");
  return (row) => {
    let at = 0;
    return pieces.every((piece) => {
      const found = row.lowerName.indexOf(piece, at);
      at = found + piece.length;
      return found >= 0;
    });
  };
}

function showClasses() {
  const FIRST_ROWS = 30, MORE_ROWS = 500;
  const columns = [
    { title: "Class", key: "name" },
    { title: "Objects", key: "count", format: number },
    { title: "Bytes", key: "bytes", format: size },
    { title: "Live objects", key: "liveCount", format: number },
    { title: "Live bytes", key: "liveBytes", format: size },
    { title: "Retained", key: "retained", format: size },
  ];
  const rows = report.classes.rows.map(classRow);
  const view = byId("class-table");
  let sortedBy, isAscending, limit = FIRST_ROWS;

  function drawRow(row, largest) {
    return element("tr", "", ...columns.map((column) => {
      const cell = tableCell(column, row);
      if (column === sortedBy && column.format) {
        cell.classList.add("share");
        cell.style.setProperty("--share", `${(100 * row[column.key]) / largest}%`);
      }
      return cell;
    }));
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
  byId("more-classes").onclick = () => { limit += MORE_ROWS; draw(); };
  sortBy(columns[2]);

  if (report.classes.left_out)
    byId("class-note").textContent =
      `To keep this page small, it leaves out ${counted(report.classes.left_out, "lesser class", "lesser classes")}, with ` +
      `${size(totals.bytes - sum(rows, (row) => row.bytes))} in all. pinspect histogram --json lists every one.`;
}

showClasses();
