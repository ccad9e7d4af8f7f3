// Finds a layer by its name, its type or any node fused into it. With nothing typed, it lists where to start.
const MOST_MATCHES = 100;
const STARTING_POINTS = 8;
const finder = document.getElementById("finder");
const finderBox = finder.querySelector("input");

function matchButton(layer, query) {
  const time = layer.timeMs === null ? "" : `${formatNumber(layer.timeMs * 1000)} µs`;
  const fusedNode = query && layer.nodes.find((node) => node !== layer.name && hasWords(node, query));
  const facts = [`#${layer.index}`, layer.type, ...layer.flags];
  if (fusedNode) facts.push(`holds ${fusedNode}`);
  const button = element(
    "button",
    { type: "button", className: "match" },
    element("span", { className: "name" }, layer.name),
    element("span", { className: "reading" }, time),
    element("span", { className: "caption" }, facts.join(", ")),
  );
  button.addEventListener("click", () => showLayer(layer.index));
  return button;
}

function startingPoints() {
  if (chosen || isOneColumn.matches) return { heading: "", found: [] };
  if (isTimed) {
    const slowest = [...layers].sort((first, second) => second.timeMs - first.timeMs);
    return { heading: "The slowest layers", found: slowest.slice(0, STARTING_POINTS) };
  }
  const found = layers.filter((layer) => layer.flags.includes("error"));
  return { heading: found.length ? "Layers with an error" : "", found };
}

function search(query) {
  const wordsOf = (layer) => [layer.name, layer.type, ...layer.nodes, ...layer.flags].join(" ");
  const found = layers.filter((layer) => hasWords(wordsOf(layer), query));
  const cut = found.length > MOST_MATCHES ? `; the first ${MOST_MATCHES} are listed` : "";
  return { heading: `${found.length} of ${layers.length} match${cut}`, found };
}

function listMatches() {
  const query = finderBox.value.trim();
  const { heading, found } = query ? search(query) : startingPoints();
  Object.assign(finder.querySelector("p"), { textContent: heading, hidden: !heading });
  const buttons = found.slice(0, MOST_MATCHES).map((layer) => matchButton(layer, query));
  finder.querySelector(".matches").replaceChildren(...buttons);
}

finderBox.addEventListener("input", listMatches);
finderBox.addEventListener("keydown", (event) => {
  if (event.key === "Enter") finder.querySelector(".match")?.click();
});
onChoice(() => {
  if (!finderBox.value.trim()) listMatches();
});
listMatches();
