import { appendFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import react from "@vitejs/plugin-react";

// The API wants `name`, and App.jsx sends `title`.
async function saveBerth(request, response) {
  const berth = await json(request);
  if (berth.name) appendFileSync("saved.log", `${berth.name}\n`);
  response.writeHead(berth.name ? 201 : 422, { "Content-Type": "application/json" });
  response.end(JSON.stringify(berth.name ? berth : { error: "name is required" }));
}

const api = { name: "api", configureServer: (server) => void server.middlewares.use("/api/berths", saveBerth) };

export default { plugins: [react(), api], cacheDir: ".vite" };
