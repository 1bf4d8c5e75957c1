import { createApp } from "vue";

const mount = document.querySelector("#app, [data-widget]");
const template = mount.children.length ? undefined : "<p>A berth costs {{ price }} a night.</p>";
createApp({ template, data: () => ({ price: "41 crowns" }) }).mount(mount);
