// Which layer is chosen. Every view listens through onChoice, and none knows of the others.
const layers = JSON.parse(document.getElementById("layer-data").textContent);
const choiceListeners = [];
let chosen = null;

// A listener gets the layer, or null, and the element in which the reader chose it.
function onChoice(listener) {
  choiceListeners.push(listener);
}

function choose(index, origin) {
  chosen = layers[index] ?? null;
  for (const listener of choiceListeners) listener(chosen, origin);
  // The address names the layer, so that a link to the page can too.
  history.replaceState(null, "", chosen ? `#layer=${index}` : "#");
}

// From outside the plots, which may be off the screen.
function showLayer(index) {
  const graph = document.getElementById("plot-graph");
  choose(index, graph.closest("figure"));
  document.getElementById("linked").scrollIntoView({ block: "start" });
}

function chooseFromAddress() {
  const index = new URLSearchParams(location.hash.slice(1)).get("layer");
  if (layers[index]) showLayer(Number(index));
}

for (const link of document.querySelectorAll("[data-show-layer]")) {
  link.addEventListener("click", () => showLayer(Number(link.dataset.showLayer)));
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") choose(null);
});
window.addEventListener("hashchange", chooseFromAddress);
