// Wires the parts of the page together.

const sheets = new Map([...document.querySelectorAll(".sheet")].map((root) => [root.id, new Sheet(root)]));
const experiments = sheets.get("experiments");

// Figures are kept as they were written, before any zoom or choice.
for (const button of document.querySelectorAll(".save")) {
  const svg = button.closest("figure").querySelector("svg").cloneNode(true);
  button.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
    Object.assign(element("a"), { href, download: `${button.dataset.name}.svg` }).click();
  });
}

if (document.querySelector("#network")) new Explorer(document.querySelector("#network"), experiments);

for (const button of document.querySelectorAll("[data-rows]")) {
  button.addEventListener("click", () => experiments.chooseIds(JSON.parse(button.dataset.rows)));
}

// "Limited by" leads to the row together with those above it.
const limits = experiments?.columns.indexOf("Limited by") ?? -1;
for (const row of limits < 0 ? [] : experiments.rows.filter((row) => row.classList.contains("limited"))) {
  const above = row.cells[limits].textContent;
  const button = element("button", above, "link");
  button.addEventListener("click", () =>
    experiments.choose((other) => other === row || `, ${above}, `.includes(`, ${other.cells[0].textContent}, `)),
  );
  row.cells[limits].replaceChildren(button);
}
