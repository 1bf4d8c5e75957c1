import { useState } from "react";

export default function App() {
  const [name, setName] = useState("");
  const [status, setStatus] = useState("");

  async function save() {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch("/api/berths", { method: "POST", headers, body: JSON.stringify({ title: name }) });
    setStatus(response.ok ? "Saved" : "Something went wrong");
  }

  return (
    <main>
      <h1>Berth editor</h1>
      <label>
        Berth name <input value={name} onChange={(event) => setName(event.target.value)} />
      </label>
      <button onClick={save}>Save</button>
      <p role="status">{status}</p>
    </main>
  );
}
