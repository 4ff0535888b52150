// Sorting, filtering and paging. Users' text is only ever read and written as text.
"use strict";

const PAGE = innerWidth > 800 ? 25 : 10;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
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
    this.chosen = null; // a test for rows, set by a click elsewhere on the page
    this.search.addEventListener("input", () => this.show());
    this.view?.addEventListener("change", () => this.show());
    this.clear.addEventListener("click", () => this.choose(null));
    this.more.addEventListener("click", () => this.show(this.limit * 4));
    this.headers.forEach((header, column) => header.addEventListener("click", () => this.sort(column)));
    this.body.addEventListener("click", ({ target }) => target.closest(".long")?.classList.remove("long"));
    this.show();
  }

  cell(row, column) {
    return row.cells[this.columns.indexOf(column)]?.textContent ?? "";
  }

  choose(test) {
    this.chosen = test;
    this.search.value = "";
    if (this.view) this.view.value = "";
    this.root.querySelector(".controls").classList.remove("few");
    this.show();
    if (test) this.root.scrollIntoView();
  }

  chooseIds(ids) {
    this.choose((row) => ids.includes(row.cells[0].textContent));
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
        (!this.chosen || this.chosen(row)) &&
        (!this.view?.value || row.classList.contains(this.view.value)) &&
        words.every((word) => this.texts.get(row).includes(word)),
    );
    const shown = matching.slice(0, limit);
    for (const row of shown) {
      row.hidden = false;
      [...row.cells].forEach((cell, column) => (cell.dataset.label = this.columns[column])); // for narrow screens
    }
    this.body.replaceChildren(...shown);
    this.more.hidden = shown.length === matching.length;
    this.clear.hidden = !this.chosen;
    const total = `${this.rows.length.toLocaleString("en")} rows`;
    this.count.value = matching.length < this.rows.length ? `${matching.length.toLocaleString("en")} of ${total}` : total;
  }
}
