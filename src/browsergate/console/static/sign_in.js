// Over plain HTTP a sign-in holds only under a secret path. This adds that path to a plain link.
const root = localStorage.getItem("root");
const { then } = document.getElementById("entrance").dataset;

if (root && location.pathname.startsWith(`${root}/`)) localStorage.removeItem("root");
else if (root && then) location.replace(root + then);
