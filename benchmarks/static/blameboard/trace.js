// Marks the open step's row and arrows, and lets the arrow keys move from step to step.
function showChosenStep() {
  const id = location.hash.slice(1);
  for (const arrow of document.querySelectorAll(".drawing .arrow")) {
    arrow.classList.toggle("chosen", arrow.dataset.ends.split(" ").includes(id));
  }
  for (const row of document.querySelectorAll(".drawing li a")) {
    if (row.hash === location.hash) {
      row.setAttribute("aria-current", "step");
      row.focus({ preventScroll: true });
      row.scrollIntoView({ block: "nearest" });
    } else {
      row.removeAttribute("aria-current");
    }
  }
}

document.addEventListener("keydown", (event) => {
  const row = event.target.closest(".drawing li");
  if (!row) return;
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (next || event.key === "Escape") {
    event.preventDefault();
    location.replace(next ? next.firstElementChild.hash : "#closed");
  }
});
addEventListener("hashchange", showChosenStep);
showChosenStep();
