// Searches and sorts the table of students. A row's data-names has its student's other names and ids.

function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return plain.match(/[\p{L}\p{N}]+/gu) ?? [];
}

// Each word must be there, in any order, so "Lee, Ann" finds Ann Lee and leeann_101.
function search(text) {
  const wanted = wordsOf(text);
  const rows = [...document.querySelectorAll(".everyone tbody tr")];
  for (const row of rows) {
    const names = wordsOf(`${row.cells[0].querySelector("a").textContent} ${row.dataset.names}`).join(" ");
    row.hidden = !wanted.every((word) => names.includes(word));
  }
  const found = rows.filter((row) => !row.hidden).length;
  document.querySelector("#found").textContent = wanted.length ? `${found} of ${rows.length}` : "";
}

function sortBy(heading, direction) {
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const collator = new Intl.Collator(undefined, { numeric: true });
  const isNumber = heading.cellIndex > 0 && !heading.matches(".words");
  const textOf = (row) => row.cells[heading.cellIndex].textContent.trim();
  const numberOf = (row) => Number.parseFloat(textOf(row)) || 0;
  const compare = (a, b) => (isNumber ? numberOf(a) - numberOf(b) : collator.compare(textOf(a), textOf(b)));
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => direction * compare(a, b)));
}

// A link to a column's heading sorts by it.
function sortAsLinked() {
  const heading = document.getElementById(location.hash.slice(1));
  if (heading?.matches(".everyone thead th")) sortBy(heading, 1);
}

document.addEventListener("input", ({ target }) => target.matches("[data-searches]") && search(target.value));
document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".everyone thead th");
  if (heading) sortBy(heading, heading.ariaSort === "ascending" ? -1 : 1);
});
addEventListener("hashchange", sortAsLinked);
addEventListener("pageshow", sortAsLinked);
addEventListener("pageshown", sortAsLinked); // by `check mark`, without loading a new document
