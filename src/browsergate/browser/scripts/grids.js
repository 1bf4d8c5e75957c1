// Collects the cells of ARIA grids whose rows are numbered, and gives each grid back as a plain table.
// Such a grid draws only the rows and columns in view, often out of order and split over several containers.
(watch, serialize) => {
  const GRID = "[role=grid], [role=treegrid], [role=table], table[aria-rowcount]";
  const ROW = ":is([role=row], tr)[aria-rowindex]";
  const CELL = "[role=gridcell], [role=cell], [role=columnheader], [role=rowheader], td, th";
  const HEADING = "[role=columnheader], thead th";
  const MAX_COLUMNS = 1000;

  // For each grid, its rows by number, each with its cells by column number.
  const collected = new Map();
  const number = (element, name) => parseInt(element.getAttribute(name), 10) || 0;
  // A grid that is drawn on a canvas keeps its text in the canvas's fallback content.
  const shownAs = (grid) => grid.closest("canvas") ?? grid;
  const find = () =>
    [...watch.roots]
      .flatMap((root) => [...root.querySelectorAll(GRID)])
      .filter((grid) => grid.querySelector(ROW)?.closest(GRID) === grid && shownAs(grid).checkVisibility());

  const collect = (grid) => {
    const rows = collected.get(grid) ?? collected.set(grid, new Map()).get(grid);
    const onCanvas = shownAs(grid) !== grid;
    for (const row of grid.querySelectorAll(ROW)) {
      if (row.closest(GRID) !== grid || !(onCanvas || row.checkVisibility() || getComputedStyle(row).display === "contents")) continue;
      const own = [...row.querySelectorAll(CELL)].filter((cell) => cell.parentElement.closest(`${ROW}, ${CELL}`) === row);
      const index = number(row, "aria-rowindex");
      let column = 0;
      // A row that spans the grid, such as a group's heading, may have no cells.
      for (const cell of own.length ? own : row.textContent.trim() ? [row] : []) {
        column = number(cell, "aria-colindex") || column + 1;
        if (column > MAX_COLUMNS || !(onCanvas || cell.checkVisibility())) continue;
        const cells = rows.get(index) ?? rows.set(index, new Map()).get(index);
        const [known, text] = [cells.get(column), cell.textContent.trim()];
        // A cell may be emptied before its row is removed, or filled only after it was added.
        if (!known || (text && text !== known.text)) {
          const { html } = serialize({ inside: cell, framed: window !== top, styled: !onCanvas });
          const span = number(cell, "aria-colspan") || cell.colSpan || 1;
          cells.set(column, { text, html, span, heading: cell.matches(HEADING) });
        }
        column += cells.get(column).span - 1;
      }
    }
    return rows;
  };

  const ascending = (numbers) => [...numbers].sort((one, other) => one - other);
  const columnsOf = (rows) => ascending(new Set([...rows.values()].flatMap((cells) => [...cells.keys()])));
  const toTable = (rows) => {
    const columns = columnsOf(rows);
    const lines = ascending(rows.keys()).map((index) => {
      let line = "";
      for (let at = 0; at < columns.length; ) {
        const { html = "", span = 1, heading } = rows.get(index).get(columns[at]) ?? {};
        const covered = span > 1 ? columns.filter((each) => each >= columns[at] && each < columns[at] + span).length : 1;
        const tag = heading ? "th" : "td";
        line += `<${tag}${covered > 1 ? ` colspan="${covered}"` : ""}>${html}</${tag}>`;
        at += covered;
      }
      return `<tr>${line}</tr>`;
    });
    return `<table>${lines.join("")}</table>`;
  };
  const shortfall = (grid, unit) => {
    const rows = collect(grid);
    const read = unit === "rows" ? rows.size : columnsOf(rows).length;
    const stated = number(grid, unit === "rows" ? "aria-rowcount" : "aria-colcount");
    return read < stated ? [{ unit, read, stated }] : [];
  };

  // Which rows are drawn now, and how many filled cells the emptiest has.
  const view = () => {
    const filled = new Map();
    find().forEach((grid, at) => {
      for (const row of grid.querySelectorAll(ROW)) {
        if (row.querySelector(HEADING)) continue;
        const key = `${at}:${number(row, "aria-rowindex")}`;
        filled.set(key, (filled.get(key) ?? 0) + [...row.querySelectorAll(CELL)].filter((cell) => cell.textContent.trim()).length);
      }
    });
    return { rows: [...filled.keys()].sort().join(), cells: [...filled].join(), fewest: filled.size && Math.min(...filled.values()) };
  };

  return {
    shownAs,
    find,
    view,
    owns: (element) => collected.has(element.closest(GRID)),
    collectAll: () => find().forEach(collect),
    hasHoles(grid) {
      const numbers = ascending(collect(grid).keys());
      return numbers.at(-1) - numbers[0] >= numbers.length;
    },
    lacking: (unit) => find().filter((grid) => shortfall(grid, unit).length),
    shortfalls: () => find().flatMap((grid) => [...shortfall(grid, "rows"), ...shortfall(grid, "columns")]),
    // By the element that each stands in for.
    tables: () => new Map(find().filter((grid) => collect(grid).size).map((grid) => [shownAs(grid), toTable(collected.get(grid))])),
  };
};
