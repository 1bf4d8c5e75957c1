"use client";
import { useEffect, useState } from "react";

export default function Offer() {
  return <p>A berth costs 41 crowns a night.</p>;
}

export function Late({ meanwhile }) {
  const [ready, setReady] = useState(false);
  useEffect(() => setReady(true), []);
  return ready ? <Offer /> : meanwhile;
}
