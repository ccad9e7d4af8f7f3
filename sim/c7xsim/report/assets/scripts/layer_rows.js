// Ties the layer table to the choice, and adds up the time of the rows that a filter leaves.
const layerCard = document.getElementById("layers");
const layerRows = [...layerCard.querySelector("tbody").rows]; // in execution order, however they are sorted later

// Scrolls the table alone: the reader may be looking at another part of the page.
function revealRow(row) {
  const scroller = layerCard.querySelector(".scroll");
  const frame = scroller.getBoundingClientRect();
  const box = row.getBoundingClientRect();
  const headPixels = layerCard.querySelector("thead").offsetHeight;
  if (box.top < frame.top + headPixels || box.bottom > frame.bottom) {
    scroller.scrollTop += box.top - frame.top - frame.height / 2;
  }
}

function addUpShownRows() {
  const count = layerCard.querySelector(".count");
  if (!isTimed || !count.textContent) return;
  const shown = layers.filter((layer) => !layerRows[layer.index].hidden);
  const timeMs = shown.reduce((sum, layer) => sum + layer.timeMs, 0);
  const percent = (100 * timeMs) / lengthOf(wholeRange.time);
  count.append(`: ${formatNumber(timeMs, 2)} ms, ${formatNumber(percent)}% of the call`);
}

// The table is one tab stop, and the arrow keys move within it.
function makeTabStop(row) {
  for (const other of layerRows) other.tabIndex = other === row ? 0 : -1;
}

function shownRows() {
  return [...layerCard.querySelector("tbody").rows].filter((row) => !row.hidden);
}

function moveFocus(row, event) {
  const rows = shownRows();
  const place = rows.indexOf(row);
  const target = rows[{ ArrowUp: place - 1, ArrowDown: place + 1, Home: 0, End: rows.length - 1 }[event.key]];
  if (!target) return;
  event.preventDefault();
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest", inline: "start" });
  revealRow(target);
}

for (const [index, row] of layerRows.entries()) {
  row.addEventListener("click", () => choose(index, row));
  row.addEventListener("focus", () => {
    makeTabStop(row);
    if (row.matches(":focus-visible")) revealRow(row);
  });
  row.addEventListener("keydown", (event) => (event.key === "Enter" ? row.click() : moveFocus(row, event)));
}
makeTabStop(layerRows[0]);
layerCard.addEventListener("filtered", () => {
  addUpShownRows();
  makeTabStop(shownRows()[0]);
});
onChoice((layer) => {
  layerCard.querySelector(".chosen")?.classList.remove("chosen");
  if (!layer) return;
  const row = layerRows[layer.index];
  row.classList.add("chosen");
  if (row.hidden) return;
  makeTabStop(row);
  revealRow(row);
});
