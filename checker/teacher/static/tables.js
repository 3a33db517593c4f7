// Searches and sorts the table of students. A cell's data-sort is its number.
document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-searches]")) return;
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  for (const row of document.querySelectorAll(".everyone tbody tr")) {
    row.hidden = !plain(row.textContent).includes(plain(target.value.trim()));
  }
});
document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".everyone thead th");
  if (!heading) return;
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    "sort" in a.dataset
      ? a.dataset.sort - b.dataset.sort
      : collator.compare(a.textContent.trim(), b.textContent.trim());
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort(
    (a, b) => direction * compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex]),
  );
  body.append(...rows);
});
