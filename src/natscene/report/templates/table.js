// The table of images. Only one page of rows is ever in the document.
const PAGE_ROWS = 50;
const table = document.getElementById("table"), filter = document.getElementById("filter");
const order = Array.from({ length: data.count }, (_, row) => row);
const collator = new Intl.Collator(undefined, { numeric: true });
const numeric = new Set(data.shown.filter((name) => columns.get(name).some((v) => typeof v === "number")));
const searched = data.shown.filter((name) => !numeric.has(name) && name !== "log_poisson");
let matching = order, page = 0;

// A term is a word to find, "column=word", or a bound such as "alpha>2".
function condition(term) {
  const [, asked, sign, value] = term.match(/^([^<>=]+)([<>]=?|=)(.+)$/) ?? [];
  const name = [...columns.keys()].find((each) => [each, label(each)].some((s) => s.toLowerCase() === asked));
  const lower = (column, row) => text(cell(column, row)).toLowerCase();
  if (name === undefined) return (row) => searched.some((each) => lower(each, row).includes(term));
  if (sign === "=") return (row) => lower(name, row).split(" ").includes(value);
  const limit = Number(value), side = sign[0] === ">" ? 1 : -1;
  return (row) => {
    const own = cell(name, row);
    return own !== null && (side * (own - limit) > 0 || (sign.length === 2 && own === limit));
  };
}

function refresh() {
  const terms = filter.value.toLowerCase().replace(/\s*([<>]=?|=)\s*/g, "$1").split(/\s+/);
  const conditions = terms.filter(Boolean).map(condition);
  matching = order.filter((row) => conditions.every((holds) => holds(row)));
  show(0);
}

function sortBy(name, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1, values = columns.get(name);
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = numeric.has(name) ? (a, b) => a - b : collator.compare;
  const isEmpty = (row) => values[row] === null || values[row] === "";
  order.sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(values[a], values[b]));
  refresh();
}

function toggle(line, row) {
  const wasOpen = line.ariaExpanded === "true";
  line.ariaExpanded = String(!wasOpen);
  if (wasOpen) return line.nextSibling.remove();
  const holder = element("td", { colSpan: data.shown.length }, panel(row));
  line.after(element("tr", { className: "opened" }, holder));
}

function pressable(node, action) {
  node.tabIndex = 0;
  node.onclick = () => action(node);
  node.onkeydown = (event) => event.key === "Enter" && action(node);
  return node;
}

function brief(name, row) {
  const value = cell(name, row);
  const measured = typeof value === "number" && (Object.hasOwn(data.labels, name) || name === "anisotropy");
  return measured && Math.abs(value) < 10 ? value.toFixed(3) : text(value);
}

function show(wanted) {
  page = wanted;
  const rows = matching.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  table.tBodies[0].replaceChildren(...rows.map((row) => {
    const cells = data.shown.map((name) =>
      element("td", { className: numeric.has(name) ? "number" : "" }, brief(name, row)));
    return pressable(element("tr", { className: "row" }, ...cells), (line) => toggle(line, row));
  }));
  const last = page * PAGE_ROWS + rows.length;
  document.getElementById("status").textContent =
    rows.length ? `${page * PAGE_ROWS + 1} to ${last} of ${matching.length}` : "No row matches";
  document.getElementById("previous").disabled = page === 0;
  document.getElementById("next").disabled = last >= matching.length;
}

table.tHead.rows[0].append(...data.shown.map((name) => pressable(
  element("th", { className: numeric.has(name) ? "number" : "", title: name }, label(name)),
  (heading) => sortBy(name, heading))));
filter.oninput = refresh;
document.getElementById("previous").onclick = () => show(page - 1);
document.getElementById("next").onclick = () => show(page + 1);
for (const link of document.querySelectorAll("[data-flag]")) {
  link.onclick = () => {
    filter.value = `flags=${link.dataset.flag}`;
    refresh();
  };
}
refresh();
