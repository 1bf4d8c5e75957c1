const pages = ["react", "react-splash", "react-island", "vue", "vue-template", "vue-island"];

export default {
  esbuild: { jsx: "automatic" },
  resolve: { alias: { vue: "vue/dist/vue.esm-bundler.js" } },
  build: { rollupOptions: { input: pages.map((page) => `${process.cwd()}/vite/${page}.html`) } },
};
