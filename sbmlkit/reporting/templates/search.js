// Searchable tables are drawn from data, a page at a time, so that thousands of rows stay quick.
const PAGE = 100;

function chart({ x, line = [], points = [], errors = [] }) {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height, canvas.style.width] = [440, 120, "220px"];
  const pen = canvas.getContext("2d");
  const values = [...line, ...points].filter((value) => value !== null);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const across = (i) => 70 + (360 * (x[i] - x[0])) / (x.at(-1) - x[0] || 1);
  const up = (value) => 108 - (96 * (value - low)) / (high - low || 1);
  pen.font = "20px sans-serif";
  pen.fillText(high, 0, 20);
  pen.fillText(low, 0, 116);
  points.forEach((value, i) => {
    if (value === null) return;
    const error = errors[i] ?? 0;
    pen.fillRect(across(i) - 4, up(value) - 4, 8, 8);
    pen.fillRect(across(i) - 1, up(value + error), 2, up(value - error) - up(value + error));
  });
  [pen.strokeStyle, pen.lineWidth] = ["#0072b2", 3];
  line.forEach((value, i) => value !== null && pen.lineTo(across(i), up(value)));
  pen.stroke();
  return canvas;
}

for (const box of document.querySelectorAll("input[type=search]")) {
  const section = box.parentElement;
  const { rows, curves } = JSON.parse(section.querySelector("script").textContent);
  const texts = rows.map((row) => row.join(" ").toLowerCase());
  const body = section.querySelector("tbody");
  box.oninput = () => {
    const found = [...rows.keys()].filter((i) => texts[i].includes(box.value.trim().toLowerCase()));
    box.nextElementSibling.textContent = `${Math.min(found.length, PAGE)} of ${found.length} rows`;
    body.replaceChildren();
    for (const i of found.slice(0, PAGE)) {
      const row = body.insertRow();
      rows[i].forEach((cell) => (row.insertCell().textContent = cell));
      if (curves) row.insertCell().append(chart(curves[i]));
    }
  };
  box.oninput();
}
