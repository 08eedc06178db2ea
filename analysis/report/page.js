"use strict";

const LEVELS = ["low", "normal", "high", "very-high"];
const collator = new Intl.Collator("en", { numeric: true });

// A section that lacks the level keeps the one it shows.
function showLevel(level) {
  for (const group of document.querySelectorAll(".levels")) {
    const buttons = [...group.querySelectorAll("button")];
    if (!buttons.some((button) => button.value === level)) continue;
    for (const button of buttons) button.setAttribute("aria-pressed", button.value === level);
    for (const part of group.parentElement.querySelectorAll("[data-level]")) {
      part.hidden = part.dataset.level !== level;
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

// Every word must match. A level matches whole, or "high" would also find "very-high".
function filterCells() {
  const plain = (text) => text.toLowerCase().replaceAll("_", "-");
  const words = plain(document.getElementById("filter").value).split(/\s+/).filter(Boolean);
  const rows = [...document.getElementById("cell-table").tBodies[0].rows];
  for (const row of rows) {
    const texts = [...row.cells].map((cell) => plain(cell.textContent));
    row.hidden = !words.every((word) =>
      texts.some((text) => (LEVELS.includes(word) ? text === word : text.includes(word))),
    );
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").textContent = `${shown} of ${rows.length} rows.`;
}

for (const control of document.querySelectorAll(".levels, .filter")) control.hidden = false;
for (const button of document.querySelectorAll(".levels button")) {
  button.addEventListener("click", () => showLevel(button.value));
}
for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.getElementById("filter").addEventListener("input", filterCells);
filterCells();
showLevel(document.body.dataset.firstLevel);
