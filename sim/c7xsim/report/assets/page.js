"use strict";
// Names come from users' files, so they only ever reach the page through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const detail = document.getElementById("detail");
const count = (value) => value.toLocaleString("en");

function facts(layer) {
  const rows = [["Type", `${layer.type}, ${layer.unit}`], ["Source nodes", layer.nodes || "added by the compiler"]];
  if (layer.time_ms === undefined) return rows;
  rows.push(
    ["Input", layer.input_shapes],
    ["Output", `${layer.output_shape}, ${count(layer.output_bytes)} bytes in ${layer.output_memory.toUpperCase()}`],
    ["MACs", `${count(layer.macs)} at ${layer.bits} bits`],
    ["DDR bytes", `${count(layer.ddr_read_bytes)} read, ${count(layer.ddr_write_bytes)} written`],
    ["Time", `${(layer.time_ms * 1000).toFixed(1)} \u00b5s`],
  );
  if (layer.unit === "arm") return rows;
  if (layer.weight_bytes) rows.push(["Weights", `${count(layer.weight_bytes)} bytes, ${layer.weights_path}`]);
  rows.push(
    ["Blocks", count(layer.blocks) + (layer.slices > 1 ? `, over ${layer.slices} slices` : "")],
    ["Compute", count(layer.compute_cycles)],
    ["+ waiting for DDR", count(layer.ddr_wait_cycles)],
    ["+ on-chip moves", count(layer.on_chip_wait_cycles)],
    ["+ overhead", count(layer.overhead_cycles)],
    ["= cycles", count(layer.cycles)],
  );
  return rows;
}

function choose(index) {
  const layer = data.layers[index];
  detail.hidden = !layer;
  for (const row of document.querySelectorAll("tr[data-layer]")) {
    row.classList.toggle("chosen", Number(row.dataset.layer) === index);
  }
  if (!layer) return;
  detail.querySelector("h2").textContent = `${index}: ${layer.name}`;
  const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  detail.querySelector("dl").replaceChildren(...facts(layer).flatMap(([key, value]) => [cell("dt", key), cell("dd", value)]));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("number");
  const state = heading.getAttribute("aria-sort");
  const descending = state ? state === "ascending" : numeric;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const cellText = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => parseFloat(cellText(row).replaceAll(",", "")) || 0;
  const order = (a, b) => (numeric ? number(a) - number(b) : cellText(a).localeCompare(cellText(b), "en", { numeric: true }));
  body.append(...[...body.rows].sort((a, b) => (descending ? order(b, a) : order(a, b))));
}

for (const [name, figure] of Object.entries(data.plots)) {
  const plot = document.getElementById(`plot-${name}`);
  Plotly.newPlot(plot, figure.data, figure.layout, { responsive: true, displayModeBar: false });
  plot.on("plotly_click", (event) => choose(event.points[0].customdata));
}
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const box of document.querySelectorAll("input[type=search]")) {
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of box.closest("section").querySelector("tbody").rows) {
      const cells = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => cells.includes(word));
    }
  });
}
for (const row of document.querySelectorAll("tr[data-layer]")) {
  row.addEventListener("click", () => choose(Number(row.dataset.layer)));
  row.addEventListener("keydown", (event) => event.key === "Enter" && row.click());
}
detail.querySelector("button").addEventListener("click", () => choose(undefined));
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(undefined));
