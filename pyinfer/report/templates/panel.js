// The rules, neighbours and experiments of the chosen node, read from the page's tables.

const LISTED = 12; // rows in the panel

class Panel {
  constructor(root, rules, experiments) {
    Object.assign(this, { root, rules, experiments, hint: [...root.children] });
  }

  say(text) {
    this.root.replaceChildren(element("p", text));
  }

  // `neighbours` is null for a node that is not drawn.
  show(name, neighbours) {
    this.root.replaceChildren(...(name === null ? this.hint : this.describe(name, neighbours)));
    this.root.scrollTop = 0;
  }

  *describe(name, neighbours) {
    yield element("h3", name);
    if (!neighbours) yield element("p", "This node is not among those drawn.", "quiet");
    for (const row of this.rules.rows.filter((row) => row.dataset.node === name)) {
      const [node, before, after] = ["Node", "Rule before", "Rule"].map((column) => this.rules.cell(row, column));
      const where = node === name ? "" : ` of ${node}`;
      for (const [when, formula] of before ? [[" before", before], [" after", after]] : [["", after]]) {
        yield element("span", `Rule${where}${when}`, "quiet");
        const block = element("pre");
        block.append(element("code", formula));
        yield block;
      }
    }
    for (const [title, names] of Object.entries(neighbours ?? {})) {
      const line = element("p", `${title}:`, "quiet");
      names.forEach((node, i) => line.append(i ? ", " : " ", link(node, "network", { node })));
      if (names.length) yield line;
    }
    if (this.experiments) yield* this.listRows(name);
  }

  *listRows(name) {
    const sheet = this.experiments;
    const rowsOf = (query) => sheet.rows.filter(sheet.select(query).test);
    const missed = (row) => row.classList.contains("missed");
    for (const [verb, query] of [["Observed", { observes: name }], ["Set", { sets: name }]]) {
      const rows = rowsOf(query);
      if (!rows.length) continue;
      const text = `${verb} in ${rows.length} row${rows.length > 1 ? "s" : ""}, ${rows.filter(missed).length} not met`;
      const line = element("p");
      line.append(link(text, "experiments", query));
      yield line;
    }
    const list = element("ul");
    for (const row of rowsOf({ observes: name }).sort((a, b) => missed(b) - missed(a)).slice(0, LISTED)) {
      const cell = (column) => sheet.cell(row, column);
      const before = cell("Predicted before") && ` (before: ${cell("Predicted before")})`;
      const outcome = `observed ${cell("Observed")}, predicted ${cell("Predicted after") || cell("Predicted")}${before}`;
      const condition = cell("Condition").replace(/^(.{70}).{2,}/s, "$1…") || "unperturbed";
      const text = `${cell("Met")[0]} Row ${cell("ID")}, ${condition}: ${outcome}`;
      list.append(element("li", text, missed(row) ? "missed" : ""));
    }
    yield list;
  }
}
