// Conveniences only: every page works without them.
document.querySelector(".keys")?.removeAttribute("hidden");

// On a phone the menu is one row that scrolls sideways.
const menu = document.querySelector(".side");
menu?.scrollTo((menu.querySelector("[aria-current]")?.offsetLeft ?? 0) - 100, 0);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea")) {
    if (event.key === "Escape") {
      event.preventDefault(); // a search box would empty itself
      event.target.blur();
    }
    return;
  }
  const query = document.getElementById("query");
  if (event.key === "/" && query) {
    event.preventDefault();
    query.focus();
    query.setSelectionRange(query.value.length, query.value.length);
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    rows[rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1)]?.focus();
  }
});
