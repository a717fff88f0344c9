// Names come from users' tables, so they only ever become text nodes. svgElement and gridAsSvg are the frame's.
const root = document.getElementById("network");
const network = JSON.parse(root.querySelector("script").textContent);
const [box, matches, view] = ["input", ".matches", ".view"].map((part) => root.querySelector(part));
const [MOST_MATCHES, MOST_PANELS, OPENING_PANELS] = [25, 20, 8];

const nodes = network.nodes.map(([name, gene, status]) => ({ name, gene, status, points: [], parents: [], children: [] }));
for (const [node, condition, time, mean, error, fit] of network.points)
  nodes[node].points.push({ condition, time, mean, error, fit });
for (const [site, parent, sign, weight, stability, inModel, relation] of network.edges) {
  const edge = { site: nodes[site], parent: nodes[parent], sign, weight, stability, inModel, relation };
  edge.site.parents.push(edge);
  edge.parent.children.push(edge);
}

function element(name, children = [], properties = {}) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const colour = (condition) => network.colours[condition];
const percent = (share) => (share === null ? "" : `${Math.round(100 * share)}%`);
const link = (node) => element("a", [node.name], { href: "#network", onclick: () => (search((box.value = node.name)), false) });
const heading = (text) => element("h3", [text]);

function chart({ name, points }) {
  const [left, right, top, bottom] = [46, 252, 8, 128];
  const values = [0, ...points.flatMap(({ mean, error, fit }) => [fit ?? 0, mean - error, mean + error])];
  const [low, high] = [Math.min(...values) - 0.1, Math.max(...values) + 0.1];
  const x = (time) => left + 6 + ((right - left - 12) * time) / (network.times.length - 1);
  const y = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
  const svg = svgElement("svg", { viewBox: "0 0 260 164", "font-size": 10, "text-anchor": "middle", role: "img", "aria-label": name });
  const draw = (d, stroke, more = {}) => svg.append(svgElement("path", { d, stroke, fill: "none", ...more }));
  const write = (text, place) => svg.append(svgElement("text", place, text));
  draw(`M${left},${y(0)}H${right}`, "#ccc");
  draw(`M${left},${top}V${bottom}H${right}`, "#1c1c1c");
  const step = high - low < 1.5 ? 0.25 : Math.ceil((high - low) / 5);
  for (let tick = Math.ceil(low / step) * step; tick < high; tick += step)
    write(Number((2 ** tick).toPrecision(tick > 6 ? 3 : 2)), { x: left - 4, y: y(tick) + 3, "text-anchor": "end" });
  const every = Math.ceil(network.times.length / 9);
  network.times.forEach((time, i) => i % every || write(Number(time.toPrecision(3)), { x: x(i), y: bottom + 13 }));
  write(network.timeLabel, { x: (left + right) / 2, y: bottom + 29 });
  write("Fold change", { transform: `translate(10,${(top + bottom) / 2}) rotate(-90)` });
  network.conditions.forEach((_, condition) => {
    const own = points.filter((point) => point.condition === condition);
    const line = own.filter(({ fit }) => fit !== null).map(({ time, fit }) => `${x(time)},${y(fit)}`);
    if (line.length) draw(line.length > 1 ? `M${line.join("L")}` : `M${line[0]}m-7,0h14`, colour(condition), { "stroke-width": 2 });
    for (const { time, mean, error } of own.filter(({ mean }) => mean !== null)) {
      draw(`M${x(time)},${y(mean - error)}V${y(mean + error)}`, colour(condition));
      svg.append(svgElement("circle", { cx: x(time), cy: y(mean), r: 2.4, fill: colour(condition) }));
    }
  });
  return svg;
}

const panel = (node, note = node.status) => element("figure", [element("figcaption", [link(node), `\n${note}`]), chart(node)]);
const panels = (figures) => element("div", figures, { className: "panels" });
const strength = ({ weight, stability }) => `weight ${percent(weight)}${stability === null ? "" : `, stability ${percent(stability)}`}`;

function parentTable(edges) {
  const row = (cell, cells, properties) => element("tr", cells.map((content) => element(cell, [content])), properties);
  return element("table", [
    row("th", ["Possible parent", "Effect", "Relation", "Weight", "Stability"]),
    ...edges.map(({ parent, sign, relation, weight, stability, inModel }) =>
      row("td", [link(parent), sign > 0 ? "raises" : "lowers", relation ?? "", percent(weight), percent(stability)], {
        className: inModel ? "in-model" : "",
      }),
    ),
  ]);
}

function ancestors(node, found = new Map()) {
  for (const edge of node.parents.filter(({ inModel, parent }) => inModel && !found.has(parent)))
    ancestors(edge.parent, found).set(edge.parent, edge);
  return found;
}

function family(node) {
  const above = [...ancestors(node).values()];
  const below = node.children.filter(({ weight, inModel }) => inModel || weight >= 0.1);
  below.sort((a, b) => b.inModel - a.inModel || b.weight - a.weight);
  const parts = [heading(node.name), element("div", [panel(node), node.parents.length ? parentTable(node.parents) : ""], { className: "chosen" })];
  if (above.length)
    parts.push(
      element("p", ["Its ancestors in the model, from the core down:"]),
      panels(above.map((edge) => panel(edge.parent, `→ ${edge.site.name}\n${strength(edge)}`))),
    );
  if (below.length)
    parts.push(
      element("p", [`Its ${below.length} children, with those for which it is a likely alternative:`]),
      panels(below.slice(0, MOST_PANELS).map((edge) => panel(edge.site, `${edge.inModel ? (edge.relation ?? "in the model") : "alternative"}\n${strength(edge)}`))),
      element("p", below.slice(MOST_PANELS).flatMap((edge) => [link(edge.site), ` (${percent(edge.weight)}) `])),
    );
  return parts;
}

function opening() {
  const change = ({ points }) => Math.max(...points.map(({ mean, fit }) => Math.abs(fit ?? mean)));
  const explained = nodes.filter(({ parents }) => parents.length);
  const shown = explained.length ? explained : nodes.filter(({ points }) => points.some(({ mean }) => mean !== null));
  const ranked = shown.map((node) => [change(node), node]).sort((a, b) => b[0] - a[0]);
  const count = Math.min(OPENING_PANELS, ranked.length);
  const spread = Array.from({ length: count }, (_, i) => ranked[Math.floor((i * ranked.length) / count)][1]);
  return [element("p", ["Sites from the largest change to small ones. Click a name to see its family."]), panels(spread.map((node) => panel(node)))];
}

function search(text) {
  const wanted = text.trim().toLowerCase();
  const exact = nodes.filter(({ name, gene }) => wanted && [name.toLowerCase(), gene.toLowerCase()].includes(wanted));
  const near = wanted ? nodes.filter((node) => node.name.toLowerCase().includes(wanted) || node.gene.toLowerCase().includes(wanted)) : [];
  const others = near.filter((node) => !exact.includes(node)).slice(0, MOST_MATCHES);
  matches.replaceChildren(...(wanted && !near.length ? ["No such gene or site."] : others.flatMap((node) => [link(node), " "])));
  view.replaceChildren(...(exact.length ? exact.flatMap(family) : opening()));
}

if (network.conditions.length > 1)
  root.querySelector(".legend").append(
    ...network.conditions.map((name, i) =>
      element("label", [element("input", [], { type: "hidden", value: colour(i) }), name], { style: `border-color: ${colour(i)}` }),
    ),
  );
root.querySelector(".save").onclick = () => element("a", [], { href: gridAsSvg(root), download: `${box.value || "sites"}.svg` }).click();
box.oninput = () => search(box.value);
search("");
