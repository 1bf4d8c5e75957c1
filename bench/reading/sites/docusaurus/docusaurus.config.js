module.exports = {
  title: "Harbour",
  url: "https://harbour.example",
  baseUrl: "/",
  onBrokenLinks: "ignore",
  presets: [["classic", { docs: { routeBasePath: "/" }, blog: false, pages: false }]],
};
