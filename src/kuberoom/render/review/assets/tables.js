"use strict";
// Sorting, filtering and folding of the tables, and their layout on a narrow screen.

const FIRST_ROWS = 12;
// The characters that fit a figure's place and a text's place in a stacked row.
const [SHORT_FIGURE, SHORT_TEXT] = [7, 30];

// `unlisted` are rows that only a filter brings: each has a row's `dataset`, and can `build` it.
function enhanceTable(listing, unlisted) {
  const body = listing.querySelector("tbody");
  const listed = [...body.rows];
  const all = [...listed, ...unlisted];
  const texts = new Map(all.map((row) => [row, searchText(row)]));
  const search = searchBox(`Filter ${listing.dataset.label.toLowerCase()}`);
  const choices = ["owner", "namespace"].map((field) => choice(field, all)).filter(Boolean);
  const status = make("output");
  const stated = make("p", { className: "filtered" });
  const more = make("button", { className: "more", type: "button" });
  let expanded = listed.length <= FIRST_ROWS + 3;
  let order = null;

  function show() {
    const matches = matcher(search.value);
    const chosen = choices.filter((select) => select.value);
    const wanted = (row) => matches(texts.get(row)) && chosen.every(({ name, value }) => row.dataset[name] === value);
    const filters = chosen.map((select) => `${select.name} “${select.value}”`);
    if (search.value.trim()) filters.push(`the text “${search.value.trim()}”`);

    for (const row of listed) row.hidden = !wanted(row);
    const others = filters.length ? unlisted.filter(wanted) : [];
    const brought = others.slice(0, listed.length).map((other) => (other.row ??= other.build()));
    const rows = [...listed, ...brought];
    for (const other of unlisted) other.row?.remove();
    if (order) rows.sort(order);
    body.append(...(order ? rows : brought));
    if (brought.length) listing.querySelectorAll(".stacked").forEach(labelCells);
    const shown = rows.filter((row) => !row.hidden);
    shown.forEach((row, index) => row.classList.toggle("beyond", !expanded && index >= FIRST_ROWS));

    const [found, left] = [shown.length, others.length - brought.length];
    const cut = left ? `, and ${count(found)} of those are listed` : "";
    status.value = filters.length ? `${count(found + left)} of ${count(all.length)} match${cut}` : "";
    const total = listing.querySelector("tfoot") ? " The total is of all rows." : "";
    stated.textContent = filters.length ? `Filtered by ${filters.join(" and ")}: ${status.value}.${total}` : "";
    more.hidden = expanded || found <= FIRST_ROWS;
    more.textContent = `Show all ${count(found)}`;
  }

  function showAgain() {
    show();
    stackWideTables(listing);
  }

  function sortBy(header) {
    const numeric = header.classList.contains("num");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
    const collator = new Intl.Collator("en", { numeric: true });
    const valueOf = (row) => {
      const cell = row.cells[header.cellIndex];
      return numeric ? cell.dataset.v : cell.textContent.trim();
    };
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.ariaSort = descending ? "descending" : "ascending";
    order = (first, second) => {
      const [a, b] = [valueOf(first), valueOf(second)];
      // What is unknown is neither large nor small, and goes last.
      if (a === "" || b === "") return (a === "") - (b === "");
      return (numeric ? a - b : collator.compare(a, b)) * (descending ? -1 : 1);
    };
    showAgain();
  }

  for (const header of listing.querySelectorAll("thead th:not([data-plain])")) {
    makeButton(header, () => sortBy(header));
  }
  for (const control of [search, ...choices]) control.oninput = showAgain;
  more.onclick = () => {
    // The button goes away, so the keyboard carries on from the first row that it brought.
    const next = body.querySelector(".beyond:not([hidden])");
    expanded = true;
    showAgain();
    next.tabIndex = -1;
    next.focus();
  };
  if (choices.length || listed.length > 6) {
    listing.prepend(make("div", { className: "tools" }, search, ...choices, status), stated);
  }
  listing.append(more);
  listing.classList.add("ready");
  show();
}

// A menu of the values that rows give as data-owner or data-namespace, if there are several.
function choice(field, rows) {
  const values = [...new Set(rows.map((row) => row.dataset[field]))].filter(Boolean).sort();
  if (values.length < 2) return null;
  const ariaLabel = field[0].toUpperCase() + field.slice(1);
  const options = values.map((value) => new Option(value, value));
  return make("select", { name: field, ariaLabel }, new Option(`All ${field}s`, ""), ...options);
}

// A row with data-find is found by that alone, so that a word in its prose is not taken for a name.
function searchText(row) {
  if (row.dataset.find) return row.dataset.find.toLowerCase();
  const parts = [...row.cells].flatMap((cell) => [...cell.childNodes]);
  return parts.map((part) => part.textContent).join(" ").toLowerCase();
}

// In a table that is wider than its place, each row becomes a block of labelled values.
function stackWideTables(within) {
  const tables = [...within.querySelectorAll("table:not(.stacked):has(thead)")];
  for (const table of tables.filter((one) => one.offsetWidth > one.parentElement.clientWidth)) {
    labelCells(table);
    table.classList.add("stacked");
  }
}

function labelCells(table) {
  const labels = [...table.tHead.rows[0].cells].flatMap((header) => {
    const lines = [...(header.querySelector("button") ?? header).childNodes];
    return Array(header.colSpan).fill(lines.map((line) => line.textContent).join("\n"));
  });
  for (const row of table.querySelectorAll("tbody tr, tfoot tr")) {
    let column = 0;
    for (const cell of row.cells) {
      if (column) cell.dataset.label = labels[column];
      const most = cell.classList.contains("num") ? SHORT_FIGURE : SHORT_TEXT;
      cell.classList.toggle("long", cell.textContent.trim().length > most);
      column += cell.colSpan;
    }
  }
}

function fitTablesToTheScreen() {
  let width = innerWidth;
  addEventListener("resize", () => {
    // Scrolling on a phone changes the height, and must not move the rows.
    if (width === innerWidth) return;
    width = innerWidth;
    for (const table of document.querySelectorAll(".stacked")) table.classList.remove("stacked");
    stackWideTables(document);
  });
  addEventListener("toggle", ({ target }) => stackWideTables(target), true);
  stackWideTables(document);
}
