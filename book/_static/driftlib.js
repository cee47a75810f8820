// A table that is wider than the page says so, and keeps its row names in view while it scrolls.
function fitTable(table, hint) {
  const box = table.parentElement;
  const scrolls = box.scrollWidth > box.clientWidth + 1;
  hint.hidden = !scrolls;
  box.classList.toggle("driftlib-scrolls", scrolls);

  const firstRow = table.tBodies[0]?.rows[0];
  if (!firstRow) return;
  const names = [...firstRow.cells].slice(0, Math.max(1, firstRow.querySelectorAll("th").length));
  const cells = [...table.rows].flatMap((row) => [...row.cells].slice(0, names.length));
  for (const cell of cells) cell.classList.remove("driftlib-row-name");
  // Cells that span rows shift the others' places in their row, so go by position.
  const leftOf = (cell) => cell.getBoundingClientRect().left - table.getBoundingClientRect().left;
  const pinned = cells.filter((cell) => scrolls && leftOf(cell) <= leftOf(names.at(-1)) + 1);
  for (const cell of pinned) cell.classList.add("driftlib-row-name");
  const scrolled = box.scrollLeft;
  box.scrollLeft = 0;
  for (const cell of pinned) cell.style.left = "";
  for (const cell of pinned) cell.style.left = `${leftOf(cell)}px`;
  box.scrollLeft = scrolled;
}

document.addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("article :is(table.dataframe, table.table)")) {
    const hint = document.createElement("p");
    hint.className = "driftlib-hint";
    hint.textContent = "Scroll sideways for more columns →";
    table.parentElement.before(hint);
    const observer = new ResizeObserver(() => requestAnimationFrame(() => fitTable(table, hint)));
    observer.observe(table.parentElement);
    observer.observe(table); // typeset formulas change its width
  }
});
