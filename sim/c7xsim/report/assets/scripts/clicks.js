// A click in a plot chooses the layer of the mark under it or, between marks, the layer at that place on the axis.
function layerAtPointer(plot, event) {
  const axis = plot.dataset.axis;
  if (!axis) return undefined;
  const area = event.target.getBoundingClientRect();
  const place = shownRange[axis][0] + (lengthOf(shownRange[axis]) * (event.clientX - area.left)) / area.width;
  if (axis === "order") return Math.round(place);
  return layers.find((layer) => layer.intervals.some(([start, end]) => start <= place && place <= end))?.index;
}

function chooseOnClick(plot) {
  let markedLayer;
  let isDoubleClick = false;
  let waiting;
  plot.addEventListener("pointerdown", () => {
    clearTimeout(waiting);
    markedLayer = undefined;
    isDoubleClick = false;
  });
  plot.on("plotly_click", (event) => (markedLayer = event.points[0].customdata));
  plot.on("plotly_doubleclick", () => (isDoubleClick = true));
  // Plotly's events come first. The click then waits to see if it is half of a double click, which only zooms out.
  plot.addEventListener("click", (event) => {
    clearTimeout(waiting);
    if (isDoubleClick || !event.target.matches(".nsewdrag")) return;
    const index = markedLayer ?? layerAtPointer(plot, event);
    if (layers[index]) waiting = setTimeout(() => choose(index, plot), DOUBLE_CLICK_MS);
  });
}

plots.forEach(chooseOnClick);
