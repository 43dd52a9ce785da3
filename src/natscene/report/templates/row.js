// One row opened: its thumbnail, its two fits and every column. Values only ever become text.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Runs of numbers come as one text, in which an undefined one is blank.
const numbers = (run) => run.split(",").map((each) => (each && Number.isFinite(+each) ? +each : null));
const columns = new Map(Object.entries(data.columns)
  .map(([name, values]) => [name, Array.isArray(values) ? values : numbers(values)]));
const cell = (name, row) => columns.get(name)?.[row] ?? null;
const label = (name) => (Object.hasOwn(data.labels, name) ? data.labels[name] : name);

function text(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return value === null ? "" : String(value);
}

function ticks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const found = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) found.push(+(k * step).toPrecision(6));
  return found;
}

function chart({ title, xLabel, yLabel, points, line }) {
  const axis = (index, from, to) => {
    const values = [...points, ...line].map((point) => point[index]);
    const low = Math.min(...values), high = Math.max(...values), pad = (high - low) / 25 || 1;
    const place = (v) => from + ((to - from) * (v - low + pad)) / (high - low + 2 * pad);
    return { place, ticks: ticks(low - pad, high + pad) };
  };
  const x = axis(0, 48, 310), y = axis(1, 164, 22);
  const write = (words, attributes) => shape("text", { "text-anchor": "middle", ...attributes }, words);
  const path = line.map(([a, b]) => `${x.place(a)},${y.place(b)}`).join(" ");
  return shape("svg", { viewBox: "0 0 320 200", role: "img", "aria-label": title },
    shape("path", { d: "M48 22V164H310", fill: "none", stroke: "#59636e" }),
    ...x.ticks.map((v) => write(v, { x: x.place(v), y: 178 })),
    ...y.ticks.map((v) => write(v, { x: 44, y: y.place(v) + 4, "text-anchor": "end" })),
    write(title, { x: 179, y: 14, "font-weight": 600 }),
    write(xLabel, { x: 179, y: 194 }),
    write(yLabel, { transform: "translate(13 93) rotate(-90)" }),
    ...points.map(([a, b]) => shape("circle", { cx: x.place(a), cy: y.place(b), r: 2.2, fill: "#0072b2" })),
    shape("polyline", { points: path, fill: "none", stroke: "#d55e00", "stroke-width": 1.5 }));
}

function spectrumChart(row) {
  const hundredths = numbers(data.spectra[row] ?? "");
  if (hundredths.includes(null)) return [];
  const [first, last, level, ...powers] = hundredths.map((value) => value / 100);
  const alpha = cell("alpha", row);
  const band = ["band_low", "band_high"].map((name) => Math.log10(cell(name, row)));
  const middle = (band[0] + band[1]) / 2;
  return [chart({
    title: alpha === null ? "α is undefined" : `α = ${alpha.toFixed(2)}`,
    xLabel: `log₁₀ cycles per ${cell("unit", row)}`,
    yLabel: "log₁₀ power",
    points: powers.map((power, k) => [first + ((last - first) * k) / (powers.length - 1), level + power]),
    line: alpha === null ? [] : band.map((f) => [f, level - alpha * (f - middle)]),
  })];
}

function scalingChart(row) {
  const beta = cell("beta", row);
  if (!data.scaling[row] || beta === null) return [];
  const values = numbers(data.scaling[row]), orders = data.orders;
  const curve = (start) => orders
    .flatMap((order, k) => (values[start + k] === null ? [] : [[order, values[start + k] / 100]]))
    .sort((a, b) => a[0] - b[0]);
  return [chart({
    title: `β = ${beta.toFixed(2)}`, xLabel: "order p", yLabel: "ρ(p, 2)",
    points: curve(0), line: curve(orders.length),
  })];
}

function thumbnail(row) {
  const { sheets, across } = data.thumbnails, place = row % across ** 2;
  const src = sheets[Math.floor(row / across ** 2)];
  if (!src || cell("height", row) === null) return [];
  const picture = element("img", { src, alt: "Thumbnail" });
  picture.style.width = `${100 * across}%`;
  picture.style.margin = `${-100 * Math.floor(place / across)}% 0 0 ${-100 * (place % across)}%`;
  return [element("div", { className: "thumbnail" }, picture)];
}

function panel(row) {
  const apart = ["path", "flags", "error"];
  const facts = [...columns.keys()]
    .filter((name) => !apart.includes(name) && text(cell(name, row)) !== "")
    .map((name) => element("div", {}, element("dt", {}, name), element("dd", {}, text(cell(name, row)))));
  const remarks = apart.slice(1).filter((name) => cell(name, row))
    .map((name) => element("p", {}, `${name}: ${cell(name, row)}`));
  return element("div", { className: "panel" },
    element("p", { className: "lead" }, cell("path", row)),
    ...thumbnail(row), ...spectrumChart(row), ...scalingChart(row),
    ...remarks, element("dl", {}, ...facts));
}
