// Wires the parts of the page together: saving, links and the Back button, and printing.

const PRINTABLE = 1400; // the width of a network whose labels shrink to 5 pt on a page
const sheets = new Map([...document.querySelectorAll(".sheet")].map((root) => [root.id, new Sheet(root)]));

// Figures are kept as they were written, before any zoom or choice.
const figures = new Map();
for (const button of document.querySelectorAll(".save")) {
  const { name } = button.dataset;
  const figure = button.closest("figure");
  const unseen = figure.querySelector(`template[data-name="${name}"]`)?.content;
  figures.set(name, unseen?.querySelector("svg") ?? figure.querySelector("svg").cloneNode(true));
  button.addEventListener("click", () => {
    const file = new Blob([new XMLSerializer().serializeToString(figures.get(name))], { type: "image/svg+xml" });
    Object.assign(element("a"), { href: URL.createObjectURL(file), download: `${name}.svg` }).click();
  });
}

const network = document.querySelector("#network");
const explorer = network && new Explorer(network, sheets.get("rule-table"), sheets.get("experiments"));

// An address is #place or #place?query, where the query chooses a node or some rows.
function follow(hash) {
  const [place, query] = hash.slice(1).split("?");
  if (query && place === "network" && explorer) {
    explorer.choose(new URLSearchParams(query).get("node"), true);
    return explorer.reveal();
  }
  if (query) sheets.get(place)?.restore({ linked: query });
  document.getElementById(place)?.scrollIntoView();
}

// Before a link is followed the page notes how it looks, for Back to return to.
addEventListener("click", (event) => {
  const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!hash || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const tables = [...sheets.values()].map((sheet) => sheet.state);
  history.replaceState({ tables, node: explorer?.chosen, top: scrollY }, "");
  history.pushState(null, "", hash);
  follow(hash);
});
addEventListener("popstate", ({ state }) => {
  if (!state) return follow(location.hash);
  [...sheets.values()].forEach((sheet, i) => sheet.restore(state.tables[i] ?? {}));
  if (explorer && explorer.chosen !== state.node) explorer.choose(state.node, true);
  scrollTo(0, state.top);
});
if (location.hash.includes("?")) follow(location.hash);

// Paper gets the rows behind "Show more", the folded details, and the whole network with its key.
addEventListener("beforeprint", () => {
  const limits = [...sheets.values()].map((sheet) => [sheet, sheet.limit]);
  const folded = document.querySelectorAll("details:not([open])");
  const paper = network?.querySelector(".printed");
  for (const [sheet] of limits) sheet.show(PRINTED);
  for (const details of folded) details.open = true;
  paper?.replaceChildren(figures.get("network"));
  if (explorer?.whole.width > PRINTABLE) paper.append(element("p", "Too large to read here; zoom into the saved SVG."));
  const undo = () => {
    for (const [sheet, limit] of limits) sheet.show(limit);
    for (const details of folded) details.open = false;
    paper?.replaceChildren();
  };
  addEventListener("afterprint", undo, { once: true });
});
