// The panel that describes the chosen layer.
const detail = document.getElementById("detail");
const side = document.getElementById("side");
const isOneColumn = matchMedia("(max-width: 1000px)");

function layerLink(layer) {
  const link = element("button", { type: "button", className: "chip" }, `#${layer.index} ${layer.type}`);
  link.title = layer.name;
  link.addEventListener("click", () => choose(layer.index, detail));
  return link;
}

function spaced(items) {
  return items.flatMap((item) => [item, " "]);
}

function factList(facts) {
  const list = element("dl");
  for (const [label, items] of facts) {
    if (items.length) list.append(element("dt", {}, label), element("dd", {}, ...items));
  }
  return list;
}

function cycleMeters(layer) {
  const total = layer.parts.reduce((sum, part) => sum + part.cycles, 0);
  const meters = element("div", { className: "meters" });
  for (const part of layer.parts) {
    const fill = element("span", { style: `width: ${(100 * part.cycles) / total}%; background: ${part.colour}` });
    const reading = element("span", { className: "reading" }, formatNumber(part.cycles));
    const label = element("span", { className: "caption" }, part.label);
    meters.append(label, element("span", { className: "meter" }, fill), reading);
  }
  return meters;
}

function findingLink(number) {
  const finding = document.getElementById(`finding-${number}`);
  const link = element("button", { type: "button", className: "chip" }, finding.querySelector(".id").textContent);
  link.addEventListener("click", () => {
    finding.open = true;
    finding.closest(".notes")?.setAttribute("open", "");
    finding.scrollIntoView({ block: "center" });
  });
  const grade = finding.querySelector(".grade").cloneNode(true);
  const message = finding.querySelector(".message").textContent;
  return element("p", { className: finding.className }, ...spaced([grade, message, link]));
}

function describe(layer) {
  const readers = layers.filter((other) => other.sources.includes(layer.index));
  const nodes = layer.nodes.map((name) => element("span", { className: "chip" }, name));
  detail.querySelector("h2").textContent = `#${layer.index} ${layer.name}`;
  detail.querySelector(".body").replaceChildren(
    element("p", { className: "why", hidden: !layer.why }, layer.why),
    factList(layer.facts.map(([label, value]) => [label, value ? [value] : []])),
    cycleMeters(layer),
    factList([
      ["Reads", spaced(layer.sources.map((index) => layerLink(layers[index])))],
      ["Read by", spaced(readers.map(layerLink))],
    ]),
    element("p", { className: "caption" }, nodes.length ? "Source nodes" : "The compiler added this layer."),
    ...spaced(nodes),
    ...layer.findings.map(findingLink),
  );
}

// On one column the panel goes into the page's flow, below what was touched, which must not move under the finger.
function placeBelow(origin) {
  const anchor = origin.closest("figure, .scroll");
  if (!anchor) return;
  const top = anchor.getBoundingClientRect().top;
  anchor.after(detail);
  scrollBy(0, anchor.getBoundingClientRect().top - top);
  detail.querySelector(".body > :not([hidden])").scrollIntoView({ block: "nearest" });
}

onChoice((layer, origin) => {
  detail.hidden = !layer;
  if (!layer) return;
  describe(layer);
  if (isOneColumn.matches) placeBelow(origin);
});
isOneColumn.addEventListener("change", () => side.append(detail));

const detailActions = {
  close: () => choose(null),
  previous: () => choose(Math.max(chosen.index - 1, 0), detail),
  next: () => choose(Math.min(chosen.index + 1, layers.length - 1), detail),
  zoom: () => {
    zoomToLayer(chosen);
    showLayer(chosen.index);
  },
};
for (const button of detail.querySelectorAll("[data-action]")) {
  button.addEventListener("click", detailActions[button.dataset.action]);
}
