// Sorting, filtering and opening rows. The page reads without any of it.
"use strict";
for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies];
  const toggleOf = (row) => row.querySelector("details");
  const headers = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });

  // A cell may span several columns.
  const cellAt = (row, column) => [...row.rows[0].cells].find((cell) => (column -= cell.colSpan) < 0);

  headers.forEach((header, column) => {
    if (header.classList.contains("chart")) return;
    const numeric = header.classList.contains("number");
    const keyOf = (row) => {
      const cell = cellAt(row, column);
      return numeric ? Number(cell?.dataset.key ?? NaN) : (cell.dataset.key ?? cell.textContent);
    };
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const before = header.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : numeric;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const keyed = rows.map((row) => ({ row, key: keyOf(row) }));
      keyed.sort(({ key: a }, { key: b }) => {
        const order = numeric ? (a > b) - (a < b) : collator.compare(a, b);
        // Rows without a figure go last in either direction.
        return Number.isNaN(a) - Number.isNaN(b) || (descending ? -order : order);
      });
      table.replaceChildren(table.tHead, ...keyed.map(({ row }) => row));
    });
  });

  table.classList.add("scripted");
  table.addEventListener("click", ({ target }) => {
    const row = target.closest(".finding");
    if (row && !target.closest("summary") && getSelection().isCollapsed) {
      toggleOf(row).toggleAttribute("open");
    }
  });

  const tools = table.previousElementSibling;
  const [filter, count, all] = tools.children;
  tools.hidden = false;
  const names = rows.map((row) =>
    [...row.querySelectorAll(".code, .feature, .frame > summary > code")]
      .map((name) => name.textContent.toLowerCase())
      .join(" "),
  );
  filter.addEventListener("input", () => {
    const terms = filter.value.toLowerCase().split(/\s+/);
    rows.forEach((row, i) => (row.hidden = !terms.every((term) => names[i].includes(term))));
    const shown = rows.filter((row) => !row.hidden).length;
    count.value = shown < rows.length ? `${shown} of ${rows.length}` : "";
  });
  if (!all.matches("button")) continue;
  all.addEventListener("click", () => {
    const open = all.textContent === "Open all";
    rows.forEach((row) => (toggleOf(row).open = open));
    all.textContent = open ? "Close all" : "Open all";
  });
}
