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

function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const fold = (text) => text.normalize("NFKC").toLowerCase();

async function start() {
  for (const link of document.querySelectorAll("a[data-table]")) {
    link.href = URL.createObjectURL(await unpacked(link.dataset.table).blob());
  }
  const parts = JSON.parse(document.getElementById("parts").textContent);
  for (const name in parts) parts[name] = await unpacked(parts[name]).json();
  const headings = [...document.querySelectorAll("#nodes th")].slice(1).map((cell) => cell.textContent);
  const cellsOf = (node) => headings.map((_, place) => parts[`column${place}`][node]);
  const describe = (node) =>
    [parts.names[node], ...cellsOf(node).map((cell, place) => `${headings[place]}: ${cell}`)].join("\n");
  const network = parts.scene && new Network(parts.scene, parts.edges, parts.names, describe);
  const order = network ? network.hubsFirst : [...parts.names.keys()];
  const names = parts.names.map(fold);
  const field = document.querySelector("input[type=search]");

  function reveal(node) {
    network?.focus(node);
    network?.canvas.scrollIntoView({ block: "nearest" });
  }

  function search() {
    const wanted = fold(field.value.trim());
    // A node with a name is listed as "name (id)", and either is an exact match.
    const isExact = (name) => name === wanted || name.startsWith(`${wanted} (`) || name.endsWith(` (${wanted})`);
    // A name that was cut to fit the page is still found by its whole text. Folding spells the ellipsis out.
    const isCutFrom = (name) => name.endsWith("...") && wanted.startsWith(name.slice(0, -3));
    const matches = order.filter((node) => names[node].includes(wanted) || isCutFrom(names[node]));
    matches.sort((one, other) => isExact(names[other]) - isExact(names[one]));
    const shown = matches.slice(0, wanted ? MOST_MATCHES : 5);
    const body = document.querySelector("#nodes tbody");
    body.replaceChildren();
    for (const node of shown) {
      const row = body.insertRow();
      row.dataset.node = node;
      for (const cell of [parts.names[node], ...cellsOf(node)]) row.insertCell().textContent = cell;
    }
    document.querySelector("[role=status]").textContent = matches.length
      ? `Showing ${shown.length} of ${matches.length.toLocaleString("en")}.`
      : "No node on this page has that in its name.";
    if (wanted && shown.length) network?.focus(shown[0]);
  }

  field.addEventListener("input", search);
  document.addEventListener("click", ({ target }) => {
    const row = target.closest("[data-node]");
    if (row) reveal(Number(row.dataset.node));
  });
  search();
  document.body.dataset.ready = "yes";
  return network;
}

const started = start();
