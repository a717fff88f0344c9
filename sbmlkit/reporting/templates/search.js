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

for (const part of document.querySelectorAll(".searchable")) {
  const [box, count, more, body] = ["input", "span", "button", "tbody"].map((tag) => part.querySelector(tag));
  const { rows, curves } = JSON.parse(part.querySelector("script").textContent);
  const texts = rows.map((row) => row.join(" ").toLowerCase());
  let found;
  more.onclick = () => {
    for (const i of found.slice(body.rows.length, body.rows.length + PAGE)) {
      const row = body.insertRow();
      rows[i].forEach((cell) => (row.insertCell().textContent = cell));
      if (curves) row.insertCell().append(chart(curves[i]));
    }
    count.textContent = `${body.rows.length} of ${found.length} rows`;
    more.hidden = body.rows.length === found.length;
  };
  box.oninput = () => {
    found = [...rows.keys()].filter((i) => texts[i].includes(box.value.trim().toLowerCase()));
    body.replaceChildren();
    more.onclick();
  };
  box.oninput();
}
