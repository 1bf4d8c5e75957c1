import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 0 });

function Loaded({ from, children }) {
  const [data, setData] = useState();
  useEffect(() => void fetch(from).then((response) => response.json()).then(setData), [from]);
  return data ? children(data) : <p>Loading…</p>;
}

const pages = {
  "/": <><h1>Kestrel</h1><p>Build minutes that start in a second, on machines near your team.</p></>,
  "/locations": (
    <Loaded from="/api/locations">
      {(locations) => <><h1>Where we run</h1><h2>Available regions</h2><ul>{locations.map((name) => <li key={name}>{name}</li>)}</ul></>}
    </Loaded>
  ),
  "/plans": (
    <Loaded from="/api/plans">
      {(plans) => (
        <>
          <h1>Plans</h1>
          <div className="x1">
            {plans.map(({ name, cents }) => (
              <div className="x2" key={name}><h3>{name}</h3><div><b>{money.format(cents / 100)}</b> / month</div><button>Choose</button></div>
            ))}
          </div>
        </>
      )}
    </Loaded>
  ),
};

createRoot(document.getElementById("root")).render(
  <>
    <nav><a href="/">Home</a> <a href="/locations">Locations</a> <a href="/plans">Plans</a></nav>
    <main>{pages[location.pathname]}</main>
  </>,
);
