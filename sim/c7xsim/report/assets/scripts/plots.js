// Draws every plot from the JSON beside it, in the theme's colours.
const DOUBLE_CLICK_MS = 350;
const LEGEND_ROW_PIXELS = 30;
const plots = [...document.querySelectorAll(".plot")];
const ownHeights = new Map();

function themedLayout(layout) {
  return {
    font: { ...layout.font, color: themeColour("ink") },
    hoverlabel: {
      ...layout.hoverlabel,
      bgcolor: themeColour("card"),
      bordercolor: themeColour("faint"),
      font: { color: themeColour("ink"), size: 12 },
    },
  };
}

async function drawPlot(plot) {
  const figure = JSON.parse(plot.nextElementSibling.textContent);
  const layout = { ...figure.layout, ...themedLayout(figure.layout), width: plot.clientWidth };
  ownHeights.set(plot, layout.height);
  // Plotly would take a swipe for a zoom. Without touches it still sees a tap, as a click, and the page scrolls.
  plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  await Plotly.newPlot(plot, figure.data, layout, {
    displayModeBar: false,
    showTips: false,
    showAxisDragHandles: false,
    doubleClick: plot.dataset.axis ? false : "reset", // zoom.js resets the linked plots together
    doubleClickDelay: DOUBLE_CLICK_MS,
  });
  await makeRoomForLegend(plot);
}

// On a narrow screen the legend wraps, and would take its room from the data.
async function makeRoomForLegend(plot) {
  const legendPixels = plot.querySelector(".legend .bg")?.height.baseVal.value ?? 0;
  const height = ownHeights.get(plot) + Math.max(0, legendPixels - LEGEND_ROW_PIXELS);
  if (height !== plot.layout.height) await Plotly.relayout(plot, { height });
}

async function setWidth(plot, width) {
  if (width === plot.layout.width) return;
  await Plotly.relayout(plot, { width });
  await makeRoomForLegend(plot);
}

function fitPlots() {
  for (const plot of plots) setWidth(plot, plot.clientWidth);
}

await Promise.all(plots.map(drawPlot));
document.addEventListener("themechange", () => {
  for (const plot of plots) Plotly.relayout(plot, themedLayout(plot.layout));
});
