"use strict";

const LEVELS = ["low", "normal", "high", "very-high", "own"];
const WHOLE_WORDS = [...LEVELS, "tls1.2", "id", "sound"];
const collator = new Intl.Collator("en", { numeric: true });

// A group of buttons that lacks the value keeps the one it shows, or starts on its first.
function show(axis, value) {
  for (const group of document.querySelectorAll(`.switch[data-axis="${axis}"]`)) {
    const buttons = [...group.querySelectorAll("button")];
    const chosen =
      buttons.find((button) => button.value === value) ??
      group.querySelector("[aria-pressed=true]") ??
      buttons[0];
    for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
    for (const part of group.parentElement.querySelectorAll(`[data-${axis}]`)) {
      part.hidden = part.dataset[axis] !== chosen.value;
    }
  }
}

function sortKey(cell) {
  const text = cell.textContent;
  if (text === "") return null;
  if (cell.classList.contains("n")) return Number(text.replaceAll(",", ""));
  return LEVELS.includes(text) ? LEVELS.indexOf(text) : text;
}

// Blank cells go last, whichever way the rest is sorted.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  });
  body.replaceChildren(...keyed.map(([, row]) => row));
}

// Every word must match. Some match whole, or "high" would also find "very-high".
function filterCells() {
  const plain = (text) => text.toLowerCase().replaceAll("_", "-");
  const words = plain(document.getElementById("filter").value).split(/\s+/).filter(Boolean);
  const rows = [...document.getElementById("cell-table").tBodies[0].rows];
  for (const row of rows) {
    const texts = [...row.cells].map((cell) => plain(cell.textContent));
    row.hidden = !words.every((word) =>
      texts.some((text) => (WHOLE_WORDS.includes(word) ? text === word : text.includes(word))),
    );
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").textContent = `${shown} of ${rows.length} rows.`;
}

for (const control of document.querySelectorAll(".switch, .filter")) control.hidden = false;
for (const button of document.querySelectorAll(".switch button")) {
  button.addEventListener("click", () => show(button.parentElement.dataset.axis, button.value));
}
for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.getElementById("filter").addEventListener("input", filterCells);
filterCells();
for (const axis of ["level", "protocol", "exchange", "variant"]) {
  show(axis, document.body.getAttribute(`data-first-${axis}`));
}
