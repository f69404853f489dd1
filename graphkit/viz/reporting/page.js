"use strict";

const MOST_MATCHES = 50;

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  const value = (row) => Number(row.cells[heading.cellIndex].textContent.replaceAll(",", ""));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  body.append(...[...body.rows].sort((one, other) => sign * (value(one) - value(other))));
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

const nodes = JSON.parse(document.getElementById("node-rows").textContent).flat();
const fold = (text) => text.normalize("NFKC").toLowerCase();
const names = nodes.map(([name]) => fold(name));
const field = document.querySelector("#nodes input");

function search() {
  const wanted = fold(field.value.trim());
  const exact = nodes.filter((_, place) => names[place] === wanted);
  const matches = exact.concat(nodes.filter((_, place) => names[place] !== wanted && names[place].includes(wanted)));
  const shown = matches.slice(0, wanted ? MOST_MATCHES : 8);
  const body = document.querySelector("#nodes tbody");
  body.replaceChildren();
  for (const cells of shown) {
    const row = body.insertRow();
    for (const cell of cells) row.insertCell().textContent = cell;
  }
  document.querySelector("#nodes [role=status]").textContent = matches.length
    ? `Showing ${shown.length} of ${matches.length.toLocaleString("en")}.`
    : "No node on this page has that in its name.";
}

field.addEventListener("input", search);
search();
