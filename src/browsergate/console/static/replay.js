const LINKS = { ArrowLeft: "a[rel=prev]", ArrowRight: "a[rel=next]" };

document.addEventListener("keydown", (event) => {
  if (event.key in LINKS && !(event.altKey || event.metaKey)) document.querySelector(LINKS[event.key])?.click();
});

const steps = document.querySelector(".steps");
steps.scrollTop = steps.querySelector("[aria-current]").offsetTop - steps.clientHeight / 2;
