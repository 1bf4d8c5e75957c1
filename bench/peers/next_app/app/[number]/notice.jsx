"use client";
import { useEffect, useState } from "react";

export default function Notice({ number }) {
  const [html, setHtml] = useState(null);
  useEffect(() => void fetch(`/slow/${number}.txt`).then((response) => response.text()).then(setHtml), [number]);
  return html ? <main dangerouslySetInnerHTML={{ __html: html }} /> : <main>Loading…</main>;
}
