// Moving and zooming the network, and choosing a node.

const LEGIBLE = 0.85; // screen pixels per unit of the picture, at which labels read well
const CROWDED = 25; // edges, past which those away from the chosen node fade

class Explorer {
  constructor(root, rules, experiments) {
    this.root = root.querySelector(".explorer");
    this.canvas = root.querySelector(".canvas");
    this.svg = this.canvas.querySelector("svg");
    this.boxes = [...this.svg.querySelectorAll(".node")];
    this.edges = [...this.svg.querySelectorAll(".edge")];
    this.names = this.boxes.map((box) => box.firstChild.textContent);
    this.panel = new Panel(root.querySelector("#node"), rules, experiments);
    this.chosen = null; // a node's name
    const legend = this.svg.querySelector(".legend"); // the page has its own, which stays in view
    this.whole = { width: this.svg.viewBox.baseVal.width, height: Number(legend.dataset.top) };
    legend.remove();
    this.canvas.style.setProperty("--natural", `${Math.max(320, this.whole.height)}px`);
    this.fit();
    if (this.smallest < LEGIBLE * 0.6) this.approach(this.busiest());
    this.canvas.classList.remove("explored"); // until then, a finger scrolls the page
    new ResizeObserver(() => (this.zoomed ? this.draw() : this.fit())).observe(this.canvas);
    for (const button of root.querySelectorAll("[data-zoom]")) {
      const factor = Number(button.dataset.zoom);
      button.addEventListener("click", () => (factor ? this.zoom(factor) : this.fit()));
    }
    this.listenToSearch(root.querySelector("input"), rules);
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

  // The table of rules also has the nodes that are not drawn.
  listenToSearch(input, rules) {
    const names = [...new Set([...this.names, ...rules.rows.map((row) => row.dataset.node)])];
    input.list.append(...names.map((name) => new Option("", name)));
    const find = (test) => {
      const name = names.find(test);
      if (name !== undefined) this.choose(name, true);
      return name !== undefined;
    };
    const exactly = (name) => name === input.value;
    input.addEventListener("input", () => find(exactly) && this.reveal());
    input.addEventListener("keydown", ({ key }) => {
      const text = input.value.trim().toLowerCase();
      if (key !== "Enter" || !text) return;
      if (![exactly, (name) => name.toLowerCase() === text, (name) => name.toLowerCase().includes(text)].some(find)) {
        this.choose(null);
        this.panel.say(`No node is called ${input.value}.`);
      }
      if (matchMedia("(pointer: coarse)").matches) input.blur(); // the keyboard would cover the answer
      this.reveal();
    });
  }

  // Bring the picture and the start of the panel on screen together.
  reveal() {
    const [picture, panel] = [this.canvas, this.panel.root].map((part) => part.getBoundingClientRect());
    const lowest = Math.max(picture.top + picture.height * 0.6, panel.top + 120);
    if (picture.top < 0 || lowest > innerHeight) this.root.scrollIntoView();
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
      if (travelled >= 6) return;
      this.choose(this.names[this.boxes.indexOf(event.target.closest(".node"))] ?? null, this.scale < LEGIBLE * 0.7);
      if (this.chosen !== null && innerWidth <= 800) this.reveal();
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page; a trackpad's pinch sets ctrlKey
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
    }, { passive: false });
  }

  // A name of null chooses nothing.
  choose(name, approach) {
    this.chosen = name;
    const index = this.names.indexOf(name);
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
    this.panel.show(name, index < 0 ? null : this.neighbours(index));
    if (index >= 0 && approach && (this.zoomed || this.smallest < LEGIBLE)) this.approach(index);
  }

  approach(index) {
    const [own, all] = [this.boxes[index], this.boxes[index].parentNode].map((g) => g.transform.baseVal[0].matrix);
    Object.assign(this, { x: own.e + all.e, y: own.f, scale: Math.max(this.scale, LEGIBLE) });
    this.canvas.classList.add("explored");
    this.draw();
  }

  // Where a network that is too large to read as a whole opens.
  busiest() {
    const degrees = this.names.map(() => 0);
    for (const { dataset } of this.edges) [dataset.source, dataset.target].forEach((end) => degrees[end]++);
    return degrees.indexOf(Math.max(...degrees));
  }

  neighbours(index) {
    const ends = (own, other) => {
      const edges = this.edges.filter((edge) => Number(edge.dataset[own]) === index && !edge.closest(".removed, .unused"));
      return [...new Set(edges.map((edge) => this.names[edge.dataset[other]]))];
    };
    return { Regulators: ends("target", "source"), Targets: ends("source", "target") };
  }
}
