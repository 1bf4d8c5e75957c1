// Over plain HTTP a sign-in holds only under its door, a secret path. This takes a plain link through it.
const door = localStorage.getItem("door");
const { then } = document.getElementById("entrance").dataset;

if (door && location.pathname.startsWith(`${door}/`)) localStorage.removeItem("door");
else if (door && then) location.replace(door + then);
