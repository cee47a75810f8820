// A table that is wider than the page says so, and keeps its row names in view while it scrolls.
function fitTable(table, hint) {
  const box = table.parentElement;
  const cells = [...table.querySelectorAll("td, th")];
  for (const cell of cells) cell.classList.remove("driftlib-row-name");
  for (const cell of cells) cell.style.left = cell.style.minWidth = "";
  hint.hidden = box.scrollWidth <= box.clientWidth + 1;
  if (hint.hidden) return;

  // Cells that span rows shift the others' places in their row, so go by position.
  const leftOf = (cell) => cell.getBoundingClientRect().left - table.getBoundingClientRect().left;
  const firstRow = table.tBodies[0].rows[0];
  const last = [...firstRow.querySelectorAll("th")].at(-1) ?? firstRow.cells[0];
  const names = cells.filter((cell) => leftOf(cell) <= leftOf(last) + 1);
  const shrink = (0.6 * box.clientWidth) / (leftOf(last) + last.offsetWidth);
  const widths = names.map((cell) => cell.offsetWidth);

  table.classList.toggle("driftlib-long-names", shrink < 1);
  names.forEach((cell, at) => {
    cell.classList.add("driftlib-row-name");
    if (shrink < 1) cell.style.minWidth = `${shrink * widths[at]}px`;
  });
  const lefts = names.map(leftOf);
  names.forEach((cell, at) => (cell.style.left = `${lefts[at]}px`));
  hint.hidden = box.scrollWidth <= box.clientWidth + 1;
}

// driftlib.css stacks a table of verdicts on a phone, where each cell must name its column.
function markVerdicts(table) {
  const columns = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
  if (columns.at(-1) !== "Verdict") return;
  table.classList.add("driftlib-verdicts");
  for (const cell of table.querySelectorAll("td")) {
    if (cell.textContent.trim()) cell.dataset.column = columns[cell.cellIndex];
  }
}

// Copying moves the focus to a hidden text field, and then drops it.
window.addEventListener("click", (event) => {
  const button = event.composedPath().find((node) => node.matches?.("button.copybtn"));
  button?.focus();
});

// Typeset formulas change a table's width.
window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  for (const table of document.querySelectorAll("article :is(table.dataframe, table.table)")) {
    markVerdicts(table);
    const hint = document.createElement("p");
    hint.className = "driftlib-hint";
    hint.textContent = "Scroll sideways for more columns →";
    table.parentElement.before(hint);
    fitTable(table, hint);
    window.addEventListener("resize", () => fitTable(table, hint));
  }
});
