// Sorting, filtering and paging. Users' text is only ever read and written as text.
"use strict";

const PAGE = innerWidth > 800 ? 25 : 10;
const PRINTED = 2000; // rows of a table, some 50 pages
const LINKED = "linked"; // the view that a link adds
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function link(text, place, query) {
  return Object.assign(element("a", text), { href: `#${place}?${new URLSearchParams(query)}` });
}

function compare(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);
}

class Sheet {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector("tbody");
    this.rows = [...this.body.rows];
    this.headers = [...root.querySelectorAll("th")];
    this.columns = this.headers.map((header) => header.textContent);
    [this.search, this.view, this.clear, this.count, this.more] = ["input", "select", ".clear", "output", ".more"].map(
      (selector) => root.querySelector(selector),
    );
    this.texts = new Map(this.rows.map((row) => [row, [...row.cells].map((c) => c.textContent).join(" ").toLowerCase()]));
    this.linked = null; // the query of the link that was followed here
    // A link's choice of rows ends as soon as the reader makes another.
    this.search.addEventListener("input", () => this.restore({ ...this.state, linked: null, limit: PAGE }));
    this.view.addEventListener("change", () => this.restore({ ...this.state, linked: null, limit: PAGE }));
    this.clear.addEventListener("click", () => this.restore({}));
    this.more.addEventListener("click", () => this.show(this.limit * 4));
    this.headers.forEach((header, column) => header.addEventListener("click", () => this.sort(column)));
    this.body.addEventListener("click", ({ target }) => target.closest(".long")?.classList.remove("long"));
    this.show();
  }

  cell(row, column) {
    return row.cells[this.columns.indexOf(column)]?.textContent ?? "";
  }

  // All that decides which rows show, as plain data for the browser's history.
  get state() {
    return { words: this.search.value, view: this.view.value === LINKED ? "" : this.view.value, linked: this.linked, limit: this.limit };
  }

  restore({ words = "", view = "", linked = null, limit = PAGE }) {
    this.view.querySelector(`[value="${LINKED}"]`)?.remove();
    this.linked = linked;
    if (linked) {
      this.chosen = this.select(linked);
      this.view.add(new Option(this.chosen.label, LINKED));
      this.view.hidden = false;
      this.root.querySelector(".controls").classList.remove("few");
    }
    if (this.search.value !== words) this.search.value = words;
    this.view.value = linked ? LINKED : view;
    this.show(limit);
  }

  // The rows that a link asks for: by ID, by the node that they observe, or by one that they set.
  select(linked) {
    const query = new URLSearchParams(linked);
    const [ids, observed, set] = [new Set(query.getAll("row")), query.get("observes"), query.get("sets")];
    if (observed !== null) return { label: `Rows that observe ${observed}`, test: (row) => row.dataset.node === observed };
    if (set !== null) {
      return { label: `Rows that set ${set}`, test: (row) => `, ${this.cell(row, "Condition")}`.includes(`, ${set}=`) };
    }
    const label = ids.size > 4 ? `${ids.size} linked rows` : `Row${ids.size > 1 ? "s" : ""} ${[...ids].join(", ")}`;
    return { label, test: (row) => ids.has(row.cells[0].textContent) };
  }

  sort(column) {
    const way = this.headers[column].ariaSort === "ascending" ? -1 : 1;
    this.headers.forEach((header) => header.removeAttribute("aria-sort"));
    this.headers[column].ariaSort = way > 0 ? "ascending" : "descending";
    const key = (text) => (text.trim() && Number.isFinite(Number(text)) ? Number(text) : text);
    const keys = new Map(this.rows.map((row) => [row, key(row.cells[column].textContent)]));
    this.rows.sort((a, b) => way * compare(keys.get(a), keys.get(b)));
    this.show(this.limit);
  }

  // Only the rows on show stay in the document, which keeps long tables quick.
  show(limit = PAGE) {
    this.limit = limit;
    const words = this.search.value.toLowerCase().split(/\s+/);
    const matching = this.rows.filter(
      (row) =>
        (this.linked ? this.chosen.test(row) : !this.view.value || row.classList.contains(this.view.value)) &&
        words.every((word) => this.texts.get(row).includes(word)),
    );
    const shown = matching.slice(0, limit);
    for (const row of shown) {
      row.hidden = false;
      [...row.cells].forEach((cell, column) => (cell.dataset.label = this.columns[column])); // for narrow screens
    }
    this.body.replaceChildren(...shown);
    this.more.hidden = shown.length === matching.length;
    this.clear.hidden = !this.view.value && !this.search.value;
    const total = `${this.rows.length.toLocaleString("en")} row${this.rows.length === 1 ? "" : "s"}`;
    const part = (rows) => (rows.length < this.rows.length ? `${rows.length.toLocaleString("en")} of ${total}` : total);
    this.count.value = part(matching);
    // Paper has no controls to say what is left out.
    const reasons = [
      this.view.value && this.view.selectedOptions[0].text,
      this.search.value && `with the words "${this.search.value}"`,
      shown.length < matching.length && "the rest are in report.html",
    ].filter(Boolean);
    this.root.querySelector(".printed").textContent = reasons.length ? `Printed: ${part(shown)}; ${reasons.join("; ")}.` : "";
  }
}
