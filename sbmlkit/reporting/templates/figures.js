// A grid of panels is filtered, and saved as one drawing with its titles and legend.
function svgElement(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => element.setAttribute(key, value));
  element.textContent = text;
  return element;
}

function gridAsSvg(figure) {
  const panels = [...figure.querySelectorAll("figure:not([hidden])")];
  const groups = [...figure.querySelectorAll(".legend input")];
  const { width, height } = figure.querySelector("svg").viewBox.baseVal;
  const [columns, line, titleRoom] = [Math.max(1, Math.min(panels.length, 4)), 16, 40];
  const top = line * Math.ceil(groups.length / columns);
  const corner = (i, step) => [width * (i % columns), step * Math.floor(i / columns)];
  const whole = svgElement("svg", {
    width: width * columns,
    height: top + (height + titleRoom) * Math.ceil(panels.length / columns),
    "font-family": "sans-serif",
    "font-size": 12,
  });
  groups.forEach((box, i) => {
    const [x, y] = corner(i, line);
    whole.append(svgElement("text", { x: x + line, y: y + line, fill: box.value }, `■${box.parentElement.textContent}`));
  });
  panels.forEach((panel, i) => {
    const [x, y] = corner(i, height + titleRoom);
    const drawing = panel.querySelector("svg").cloneNode(true);
    Object.entries({ x, y: top + y + titleRoom, width, height }).forEach(([key, value]) => drawing.setAttribute(key, value));
    whole.append(drawing);
    panel.querySelector("figcaption").textContent.split("\n").reverse().forEach((text, above) => {
      const place = { x: x + 0.6 * width, y: top + y + titleRoom - line * above, "text-anchor": "middle" };
      whole.append(svgElement("text", place, text));
    });
  });
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(whole))}`;
}

for (const figure of document.querySelectorAll(".figure")) {
  figure.querySelector(".save").onclick = () => {
    const href = figure.querySelector("img")?.src ?? gridAsSvg(figure);
    Object.assign(document.createElement("a"), { href, download: `${figure.dataset.title}.svg` }).click();
  };
  figure.querySelector("input[type=search]")?.addEventListener("input", ({ target }) => {
    for (const panel of figure.querySelectorAll("figure"))
      panel.hidden = !panel.firstElementChild.textContent.toLowerCase().includes(target.value.trim().toLowerCase());
  });
  figure.querySelector(".legend")?.addEventListener("change", ({ target }) => {
    for (const band of figure.querySelectorAll(`.band[fill="${target.value}"]`))
      band.setAttribute("display", target.checked ? "inline" : "none");
  });
}
