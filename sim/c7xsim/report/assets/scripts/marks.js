// Marks the chosen layer in every plot: a band where it runs, a ring on its point, an outline on its buffers.
// In pixels. Plotly's own circle loses its negative corners on a log axis.
const RING = "M-9,0C-9,12 9,12 9,0C9,-12 -9,-12 -9,0Z";

function band([x0, x1]) {
  const colour = themeColour("ink");
  const line = { color: colour, width: 1 };
  return { type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor: `${colour}40`, opacity: 0.45, line };
}

function ring(x, y) {
  const line = { color: themeColour("ink"), width: 2 };
  return { type: "path", path: RING, xsizemode: "pixel", ysizemode: "pixel", xanchor: x, yanchor: y, line };
}

function rings(plot, layer) {
  const shapes = [];
  for (const trace of plot.data) {
    const point = trace.customdata?.indexOf(layer.index) ?? -1;
    if (trace.type === "scatter" && trace.x && point >= 0) shapes.push(ring(trace.x[point], trace.y[point]));
  }
  return shapes;
}

function bufferOutlines(plot, layer) {
  const shapes = [];
  for (const trace of plot.data) {
    for (const [box, users] of (trace.meta?.users ?? []).entries()) {
      if (!users.includes(layer.index)) continue;
      const half = trace.width[box] / 2;
      const corners = { x0: trace.x[box] - half, x1: trace.x[box] + half, y0: trace.base[box] };
      const line = { color: themeColour("ink"), width: 1.5 };
      shapes.push({ type: "rect", ...corners, y1: trace.base[box] + trace.y[box], line });
    }
  }
  return shapes;
}

function bands(plot, layer) {
  if (plot.dataset.axis === "time") return layer.intervals.map(band);
  if (plot.dataset.axis === "order") return [band(extentOf(layer, "order"))];
  return [];
}

function markChosen() {
  for (const plot of plots) {
    const shapes = chosen ? [...bands(plot, chosen), ...rings(plot, chosen), ...bufferOutlines(plot, chosen)] : [];
    Plotly.relayout(plot, { shapes });
  }
}

onChoice(markChosen);
document.addEventListener("themechange", markChosen);
