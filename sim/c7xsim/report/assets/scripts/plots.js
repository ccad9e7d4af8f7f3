// Draws every plot from the JSON beside it, in the theme's colours.
const DOUBLE_CLICK_MS = 350;
const LEGEND_ROW_PIXELS = 30;
const NARROW_PIXELS = 520;
const LONGEST_LABEL_BESIDE_A_BAR = 16;
const LABEL_PIXELS = 18;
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
  await fitToWidth(plot);
}

// On a narrow screen long labels would leave no room for their bars, so each goes above its bar.
// Returns the height that this adds.
async function placeRowLabels(plot) {
  const { meta, yaxis, width } = plot.layout;
  if (!meta?.labelsMayMove || yaxis.ticktext.every((label) => label.length <= LONGEST_LABEL_BESIDE_A_BAR)) return 0;
  const labels = width < NARROW_PIXELS ? yaxis.ticktext : [];
  const place = { xref: "paper", x: 0, xanchor: "left", yanchor: "bottom", borderpad: 0, showarrow: false };
  await Plotly.relayout(plot, {
    annotations: labels.map((text, row) => ({ ...place, text, y: row - 0.25 })),
    bargap: labels.length ? 0.55 : 0.2,
    "margin.l": 12,
    "yaxis.showticklabels": !labels.length,
    "yaxis.showgrid": !labels.length,
  });
  return LABEL_PIXELS * labels.length;
}

// On a narrow screen the legend wraps too, and would take its room from the data.
async function fitToWidth(plot) {
  const labelPixels = await placeRowLabels(plot);
  const legendPixels = plot.querySelector(".legend .bg")?.height.baseVal.value ?? 0;
  const height = ownHeights.get(plot) + labelPixels + Math.max(0, legendPixels - LEGEND_ROW_PIXELS);
  if (height !== plot.layout.height) await Plotly.relayout(plot, { height });
}

async function setWidth(plot, width) {
  if (width === plot.layout.width) return;
  await Plotly.relayout(plot, { width });
  await fitToWidth(plot);
}

function fitPlots() {
  for (const plot of plots) setWidth(plot, plot.clientWidth);
}

await Promise.all(plots.map(drawPlot));
document.addEventListener("themechange", () => {
  for (const plot of plots) Plotly.relayout(plot, themedLayout(plot.layout));
});
