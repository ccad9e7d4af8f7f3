// For paper: opens what is folded, and redraws the plots in the light theme at the sheet's width. Then undoes that.
// On the screen, the plots follow the width of their cards.
const PRINTED_PLOT_PIXELS = 660; // fits A4 and US Letter
let beforePrinting = null;

window.addEventListener("beforeprint", () => {
  if (beforePrinting) return;
  const folded = [...document.querySelectorAll("details:not([open])")];
  beforePrinting = { folded, wasDark: document.documentElement.dataset.theme === "dark" };
  for (const details of folded) details.open = true;
  setTheme(false);
  for (const plot of plots) setWidth(plot, PRINTED_PLOT_PIXELS);
});

window.addEventListener("afterprint", () => {
  if (!beforePrinting) return;
  for (const details of beforePrinting.folded) details.open = false;
  setTheme(beforePrinting.wasDark);
  beforePrinting = null;
  fitPlots();
});

const resizes = new ResizeObserver(() => beforePrinting || requestAnimationFrame(fitPlots));
for (const plot of plots) resizes.observe(plot);
