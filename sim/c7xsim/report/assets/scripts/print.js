// For paper: opens what is folded, and redraws the plots in the light theme at the sheet's width. Then undoes that.
const PRINTED_PLOT_PIXELS = 660; // fits A4 and US Letter
let beforePrinting = null;

window.addEventListener("beforeprint", () => {
  if (beforePrinting) return;
  const folded = [...document.querySelectorAll("details:not([open])")];
  beforePrinting = { folded, wasDark: document.documentElement.dataset.theme === "dark" };
  for (const details of folded) details.open = true;
  setTheme(false);
  for (const plot of plots) {
    Plotly.relayout(plot, { width: PRINTED_PLOT_PIXELS, height: plot.clientHeight, autosize: false });
  }
});

window.addEventListener("afterprint", () => {
  if (!beforePrinting) return;
  for (const details of beforePrinting.folded) details.open = false;
  setTheme(beforePrinting.wasDark);
  for (const plot of plots) Plotly.relayout(plot, { width: null, autosize: true });
  beforePrinting = null;
});
