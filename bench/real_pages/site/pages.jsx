// The same 200 rows in each library. The query string names the one to draw.
import { useVirtualizer } from "@tanstack/react-virtual";
import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { useRef } from "react";
import { createRoot } from "react-dom/client";
import { Virtuoso } from "react-virtuoso";
import { List } from "react-window";
import { TabulatorFull } from "tabulator-tables";
import "tabulator-tables/dist/css/tabulator.css";

const app = document.getElementById("app");
const rows = (count, extra = 0) =>
  Array.from({ length: count }, (_, n) => ({
    name: `Crate-${n}`,
    ...Object.fromEntries(Array.from({ length: extra }, (_, column) => [`c${column}`, `Bay-${n}-${column}`])),
    weight: 1000 + n,
  }));
const line = (n) => `Crate-${n} weighs ${1000 + n}`;
const agGrid = (data, options) => {
  ModuleRegistry.registerModules([AllCommunityModule]);
  app.style.height = "500px";
  const columnDefs = Object.keys(data[0]).map((field, at) => ({ field, pinned: at === 0 && "left" }));
  createGrid(app, { columnDefs, ...(options ?? { rowData: data }) });
};

function TanStack() {
  const box = useRef(null);
  const list = useVirtualizer({ count: 200, getScrollElement: () => box.current, estimateSize: () => 35 });
  return (
    <div ref={box} style={{ height: 400, overflow: "auto" }}>
      <div style={{ height: list.getTotalSize(), position: "relative" }}>
        {list.getVirtualItems().map(({ index, start }) => (
          <div key={index} style={{ position: "absolute", top: 0, transform: `translateY(${start}px)` }}>{line(index)}</div>
        ))}
      </div>
    </div>
  );
}

const react = (element) => createRoot(app).render(element);
const item = (n) => <p style={{ margin: 0, height: 30 + (n % 4) * 15 }}>{line(n)}</p>;
const PAGES = {
  "ag-grid": () => agGrid(rows(200)),
  "ag-grid-wide": () => agGrid(rows(60, 14)),
  "ag-grid-lazy": () => {
    const getRows = ({ startRow, endRow, successCallback }) =>
      fetch("/slow/none").then(() => successCallback(rows(200).slice(startRow, endRow), endRow >= 200 ? 200 : undefined));
    agGrid(rows(200), { rowModelType: "infinite", cacheBlockSize: 50, datasource: { getRows } });
  },
  tabulator: () => new TabulatorFull(app, { height: 400, data: rows(200), autoColumns: true }),
  "react-window": () =>
    react(<List style={{ height: 400 }} rowCount={200} rowHeight={35} rowProps={{}} rowComponent={({ index, style }) => <div style={style}>{line(index)}</div>} />),
  virtuoso: () => react(<Virtuoso style={{ height: 400 }} totalCount={200} itemContent={item} />),
  "virtuoso-window": () => react(<Virtuoso useWindowScroll totalCount={200} itemContent={item} />),
  tanstack: () => react(<TanStack />),
};
PAGES[location.search.slice(1)]();
