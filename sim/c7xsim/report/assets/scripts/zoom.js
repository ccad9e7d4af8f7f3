// One window on the call for all the linked plots: a range of time, and the range of layers that run in it.
const LAYERS_AROUND_CHOICE = 5;
const THINNEST_VISIBLE_PIXELS = 3;
const PIXELS_FOR_A_LABEL = 36;
const plotsOnAxis = {
  order: plots.filter((plot) => plot.dataset.axis === "order"),
  time: plots.filter((plot) => plot.dataset.axis === "time"),
};
const isTimed = plotsOnAxis.time.length > 0;
const mainAxis = isTimed ? "time" : "order";
const wholeRange = {
  order: [...plotsOnAxis.order[0].layout.xaxis.range], // a timed call's hand-over follows its last layer
  time: isTimed ? [...plotsOnAxis.time[0].layout.xaxis.range] : null,
};
const shownRange = { ...wholeRange };

function lengthOf([start, end]) {
  return end - start;
}

// From a layer's start to its end, on an axis.
function extentOf(layer, axis) {
  if (axis === "order") return [layer.index - 0.5, layer.index + 0.5];
  return [layer.intervals[0][0], layer.intervals.at(-1)[1]];
}

function timeOfLayers([left, right]) {
  const range = [Infinity, -Infinity];
  for (const layer of layers.slice(Math.min(Math.round(left), layers.length - 1), Math.ceil(right + 0.5))) {
    const [start, end] = extentOf(layer, "time");
    range[0] = Math.min(range[0], start);
    range[1] = Math.max(range[1], end);
  }
  return range;
}

function layersInTime([left, right]) {
  const running = layers.filter((layer) => layer.intervals.some(([start, end]) => start < right && end > left));
  if (running.length) return [running[0].index - 0.5, running.at(-1).index + 0.5];
  // Only a hand-over is in view.
  const next = layers.find((layer) => extentOf(layer, "time")[0] >= right) ?? layers.at(-1);
  return extentOf(next, "order");
}

// The same length, moved if need be to lie inside the call.
function keptInside(range, axis) {
  const [first, last] = wholeRange[axis];
  const length = Math.min(lengthOf(range), last - first);
  const start = Math.max(first, Math.min(range[0], last - length));
  return [start, start + length];
}

function labelGraph() {
  const graph = document.getElementById("plot-graph");
  const hasRoom = graph.clientWidth / lengthOf(shownRange.order) >= PIXELS_FOR_A_LABEL;
  const mode = hasRoom ? "markers+text" : "markers";
  const traces = [...graph.data.keys()].filter((trace) => graph.data[trace].text && graph.data[trace].mode !== mode);
  if (traces.length) Plotly.restyle(graph, { mode }, traces);
}

// The tallest bar, or the deepest lane, of the layers in view.
function largestInView(plot) {
  const [left, right] = shownRange.order;
  let largest = 0;
  for (const trace of plot.data) {
    for (const [point, index] of (trace.customdata ?? []).entries()) {
      if (index > left - 0.5 && index < right + 0.5) largest = Math.max(largest, trace.y[point]);
    }
  }
  return largest;
}

function drawRanges() {
  for (const plot of plotsOnAxis.time) Plotly.relayout(plot, { "xaxis.range": [...shownRange.time] });
  for (const plot of plotsOnAxis.order) {
    const largest = largestInView(plot);
    const yRange = plot.id === "plot-graph" ? [largest + 0.8, -1] : [0, 1.05 * largest];
    Plotly.relayout(plot, { "xaxis.range": [...shownRange.order], "yaxis.range": yRange });
  }
  labelGraph();
}

function showAll() {
  Object.assign(shownRange, wholeRange);
  drawRanges();
}

function showRange(axis, range) {
  if (lengthOf(range) >= lengthOf(wholeRange[axis])) return showAll();
  shownRange[axis] = keptInside(range, axis);
  if (axis === "time") shownRange.order = layersInTime(shownRange.time);
  else if (isTimed) shownRange.time = timeOfLayers(shownRange.order);
  drawRanges();
}

function moveWindow(shareOfLength) {
  const range = shownRange[mainAxis];
  showRange(mainAxis, range.map((end) => end + shareOfLength * lengthOf(range)));
}

// Scales the window about the chosen layer if that is in view, and else about its own middle.
function scaleWindow(scale) {
  const range = shownRange[mainAxis];
  const [start, end] = chosen && isPartlyInView(chosen) ? extentOf(chosen, mainAxis) : range;
  const half = (scale * lengthOf(range)) / 2;
  showRange(mainAxis, [(start + end) / 2 - half, (start + end) / 2 + half]);
}

function zoomToLayer(layer) {
  showRange("order", [layer.index - LAYERS_AROUND_CHOICE - 0.5, layer.index + LAYERS_AROUND_CHOICE + 0.5]);
}

function isPartlyInView(layer) {
  const [start, end] = extentOf(layer, mainAxis);
  return start < shownRange[mainAxis][1] && end > shownRange[mainAxis][0];
}

// Keeps the reader's zoom if the layer can be seen at it, and moves the window only if the layer is outside.
function bringIntoView(layer) {
  const [start, end] = extentOf(layer, mainAxis);
  const [left, right] = shownRange[mainAxis];
  const pixels = (plotsOnAxis[mainAxis][0].clientWidth * (end - start)) / (right - left);
  if (pixels < THINNEST_VISIBLE_PIXELS) {
    zoomToLayer(layer);
  } else if (start < left || end > right) {
    const half = Math.max(right - left, 1.2 * (end - start)) / 2;
    showRange(mainAxis, [(start + end) / 2 - half, (start + end) / 2 + half]);
  }
}

for (const [axis, linked] of Object.entries(plotsOnAxis)) {
  for (const plot of linked) {
    plot.on("plotly_doubleclick", showAll);
    // A drag reports the two ends apart; drawRanges sets them together, and so is not answered.
    plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change) showRange(axis, [change["xaxis.range[0]"], change["xaxis.range[1]"]]);
    });
  }
}
const zoomActions = {
  earlier: () => moveWindow(-0.5),
  later: () => moveWindow(0.5),
  in: () => scaleWindow(0.5),
  out: () => scaleWindow(2),
  all: showAll,
};
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", zoomActions[button.dataset.zoom]);
}
onChoice((layer, origin) => {
  // A plot must not jump under the pointer that chose a layer in view.
  const isUnderPointer = layer && origin.dataset.axis && isPartlyInView(layer);
  if (layer && !isUnderPointer) bringIntoView(layer);
});
labelGraph();
