import { createRoot } from "react-dom/client";

createRoot(document.querySelector("#root, #offer")).render(<p>A berth costs 41 crowns a night.</p>);
