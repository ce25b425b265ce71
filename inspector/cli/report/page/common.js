// What every section uses. Text from the target only ever becomes a text node.
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const classRow = ([name, count, bytes, liveCount, liveBytes, retained], index) =>
  ({ index, name, lowerName: name.toLowerCase(), count, bytes, liveCount, liveBytes, retained });
const totals = classRow(report.classes.total);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const nameSpan = (name) => element("span", "name", name);
const number = (value) => value.toLocaleString("en-US");
const counted = (count, one, many = one + "s") => `${number(count)} ${count === 1 ? one : many}`;
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const offsetAddress = (address, offset) => "0x" + (BigInt(address) + BigInt(offset)).toString(16);

function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit ? 1 : 0)}\u00a0${units[unit]}`;
}

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 1 ? "under 1%" : `${Math.round(share)}%`;
}

function swatch(colour) {
  const made = element("i");
  made.style.background = colour;
  return made;
}

const legendItems = (entries) =>
  entries.map(([colour, label]) => element("li", "", swatch(colour), label));

// A column is {title, key, format}; one with no format holds text from the target.
function tableCell(column, row) {
  const value = row[column.key];
  return column.format ? element("td", "", column.format(value)) : element("td", "text", element("span", "name", ...abridged(value)));
}

function table(columns, rows) {
  const titles = columns.map((column) => element("th", column.format ? "" : "text", column.title));
  const body = rows.map((row) => element("tr", "", ...columns.map((column) => tableCell(column, row))));
  return element("div", "scroller",
    element("table", "", element("thead", "", element("tr", "", ...titles)), element("tbody", "", ...body)));
}

const leftOut = (count, one, many) =>
  count > 0 && element("p", "quiet", `Not listed: ${counted(count, one, many)}.`);
