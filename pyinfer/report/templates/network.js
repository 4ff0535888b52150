// Moving and zooming the network, and the panel of the chosen node.

const LEGIBLE = 0.85; // screen pixels per unit of the picture, at which labels read well
const LISTED = 12; // rows in the panel
const CROWDED = 25; // edges, past which those away from the chosen node fade

class Explorer {
  constructor(root, experiments) {
    this.experiments = experiments;
    this.canvas = root.querySelector(".canvas");
    this.svg = this.canvas.querySelector("svg");
    this.panel = root.querySelector("#node");
    this.hint = [...this.panel.children];
    this.boxes = [...this.svg.querySelectorAll(".node")];
    this.edges = [...this.svg.querySelectorAll(".edge")];
    this.nodes = JSON.parse(root.querySelector("#nodes").textContent).map(([name, rules]) => ({ name, rules }));
    this.whole = { width: this.svg.viewBox.baseVal.width, height: this.svg.viewBox.baseVal.height };
    this.canvas.style.setProperty("--natural", `${Math.max(320, this.whole.height)}px`);
    this.fit();
    if (this.smallest < LEGIBLE / 2) this.approach(this.busiest());
    this.canvas.classList.remove("explored"); // until then, a finger scrolls the page
    new ResizeObserver(() => (this.zoomed ? this.draw() : this.fit())).observe(this.canvas);
    for (const button of root.querySelectorAll("[data-zoom]")) {
      const factor = Number(button.dataset.zoom);
      button.addEventListener("click", () => (factor ? this.zoom(factor) : this.fit()));
    }
    this.listenToSearch(root.querySelector("input"));
    this.listenToPointers();
  }

  get smallest() {
    return Math.min(this.canvas.clientWidth / this.whole.width, this.canvas.clientHeight / this.whole.height, 1.3);
  }

  fit() {
    Object.assign(this, { x: this.whole.width / 2, y: this.whole.height / 2, scale: this.smallest });
    this.canvas.classList.remove("explored");
    this.draw();
  }

  draw() {
    this.x = Math.max(0, Math.min(this.whole.width, this.x));
    this.y = Math.max(0, Math.min(this.whole.height, this.y));
    const [width, height] = [this.canvas.clientWidth / this.scale, this.canvas.clientHeight / this.scale];
    if (width > 0) this.svg.setAttribute("viewBox", `${this.x - width / 2} ${this.y - height / 2} ${width} ${height}`);
    this.zoomed = this.scale > this.smallest;
  }

  // The point under `at`, a pointer event, stays where it is.
  zoom(factor, at) {
    const scale = Math.max(this.smallest, Math.min(4, this.scale * factor));
    const frame = this.canvas.getBoundingClientRect();
    if (at) {
      this.x += (at.clientX - frame.x - frame.width / 2) * (1 / this.scale - 1 / scale);
      this.y += (at.clientY - frame.y - frame.height / 2) * (1 / this.scale - 1 / scale);
    }
    this.scale = scale;
    this.canvas.classList.toggle("explored", scale > this.smallest);
    this.draw();
  }

  listenToSearch(input) {
    input.list.append(...this.nodes.map(({ name }) => new Option("", name)));
    const find = (test) => {
      const index = this.nodes.findIndex(({ name }) => test(name));
      if (index >= 0) this.choose(index, true);
      return index >= 0;
    };
    input.addEventListener("input", () => find((name) => name === input.value));
    input.addEventListener("keydown", ({ key }) => {
      const text = input.value.trim().toLowerCase();
      if (key !== "Enter" || !text || find((name) => name === input.value)) return;
      if (find((name) => name.toLowerCase() === text) || find((name) => name.toLowerCase().includes(text))) return;
      this.panel.replaceChildren(element("p", `No node is called ${input.value}.`));
    });
  }

  listenToPointers() {
    const pointers = new Map();
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    let travelled = 0;
    this.canvas.addEventListener("pointerdown", (event) => {
      pointers.set(event.pointerId, event);
      travelled = 0;
    });
    addEventListener("pointermove", (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return;
      const other = [...pointers.values()].find((pointer) => pointer !== last);
      pointers.set(event.pointerId, event);
      travelled += apart(event, last);
      if (other) return this.zoom(apart(event, other) / (apart(last, other) || 1), other);
      this.x -= (event.clientX - last.clientX) / this.scale;
      this.y -= (event.clientY - last.clientY) / this.scale;
      this.draw();
    });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (e) => pointers.delete(e.pointerId));
    this.canvas.addEventListener("click", (event) => {
      if (travelled < 6) this.choose(this.boxes.indexOf(event.target.closest(".node")), this.scale < LEGIBLE * 0.7);
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page; a trackpad's pinch sets ctrlKey
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
    }, { passive: false });
  }

  // An index of -1 chooses nothing.
  choose(index, approach) {
    const near = new Set([index]);
    for (const edge of this.edges) {
      const ends = [Number(edge.dataset.source), Number(edge.dataset.target)];
      if (edge.classList.toggle("near", ends.includes(index))) ends.forEach((end) => near.add(end));
    }
    this.boxes.forEach((box, i) => {
      box.classList.toggle("near", near.has(i));
      box.classList.toggle("chosen", i === index);
    });
    this.canvas.classList.toggle("focused", index >= 0 && this.edges.length > CROWDED);
    this.panel.replaceChildren(...(index < 0 ? this.hint : this.describe(index)));
    if (index >= 0 && approach && this.smallest < LEGIBLE) this.approach(index);
  }

  approach(index) {
    const { e: x, f: y } = this.boxes[index].transform.baseVal[0].matrix;
    Object.assign(this, { x, y, scale: Math.max(this.scale, LEGIBLE) });
    this.canvas.classList.add("explored");
    this.draw();
  }

  // Where a network that is too large to read as a whole opens.
  busiest() {
    const degrees = this.nodes.map(() => 0);
    for (const { dataset } of this.edges) [dataset.source, dataset.target].forEach((end) => degrees[end]++);
    return degrees.indexOf(Math.max(...degrees));
  }

  *listNeighbours(index) {
    for (const [title, own, other] of [["Regulators", "target", "source"], ["Targets", "source", "target"]]) {
      const edges = this.edges.filter((edge) => Number(edge.dataset[own]) === index && !edge.closest(".removed"));
      const line = element("p", `${title}:`, "quiet");
      for (const end of new Set(edges.map((edge) => Number(edge.dataset[other])))) {
        const button = element("button", this.nodes[end].name, "link");
        button.addEventListener("click", () => this.choose(end, true));
        line.append(line.children.length ? ", " : " ", button);
      }
      if (edges.length) yield line;
    }
  }

  *describe(index) {
    const { name, rules } = this.nodes[index];
    yield element("h3", name);
    for (const [node, before, after] of rules) {
      const where = node === name ? "" : ` of ${node}`;
      const versions = before === null ? [["", after]] : [[" before", before], [" after", after]];
      for (const [when, formula] of versions) {
        yield element("span", `Rule${where}${when}`, "quiet");
        const block = element("pre");
        block.append(element("code", formula));
        yield block;
      }
    }
    yield* this.listNeighbours(index);
    if (this.experiments) yield* this.listRows(name);
  }

  *listRows(name) {
    const sheet = this.experiments;
    const observes = (row) => row.dataset.node === name;
    const perturbs = (row) => `, ${sheet.cell(row, "Condition")}`.includes(`, ${name}=`);
    const [observing, perturbing] = [observes, perturbs].map((test) => sheet.rows.filter(test));
    const missed = (row) => row.classList.contains("missed");
    for (const [verb, rows, test] of [["Observed", observing, observes], ["Set", perturbing, perturbs]]) {
      if (!rows.length) continue;
      const text = `${verb} in ${rows.length} row${rows.length > 1 ? "s" : ""}, ${rows.filter(missed).length} not met`;
      const line = element("p");
      line.appendChild(element("button", text, "link")).addEventListener("click", () => sheet.choose(test));
      yield line;
    }
    const list = element("ul");
    for (const row of observing.sort((a, b) => missed(b) - missed(a)).slice(0, LISTED)) {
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
