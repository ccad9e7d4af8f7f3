// Draws every plot from the JSON beside it, in the theme's colours.
const DOUBLE_CLICK_MS = 350;
const LEGEND_ROW_PIXELS = 30;
const plots = [...document.querySelectorAll(".plot")];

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
  const layout = { ...figure.layout, ...themedLayout(figure.layout) };
  // Plotly would take a swipe for a zoom. Without touches it still sees a tap, as a click, and the page scrolls.
  plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  await Plotly.newPlot(plot, figure.data, layout, {
    responsive: true,
    displayModeBar: false,
    showTips: false,
    showAxisDragHandles: false,
    doubleClick: plot.dataset.axis ? false : "reset", // zoom.js resets the linked plots together
    doubleClickDelay: DOUBLE_CLICK_MS,
  });
  // On a narrow screen the legend wraps, and would take its room from the data.
  const legendPixels = plot.querySelector(".legend .bg")?.height.baseVal.value ?? 0;
  const extraPixels = Math.max(0, legendPixels - LEGEND_ROW_PIXELS);
  plot.style.height = `${layout.height + extraPixels}px`;
  if (extraPixels) await Plotly.relayout(plot, { height: layout.height + extraPixels });
}

await Promise.all(plots.map(drawPlot));
document.addEventListener("themechange", () => {
  for (const plot of plots) Plotly.relayout(plot, themedLayout(plot.layout));
});
