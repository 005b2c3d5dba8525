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

// A pasted report is sent without leaving the page, and is kept in this tab's storage, so that Back, a reload and a
// new sign-in all find it again.
const paste = document.querySelector("form.paste[data-limit]");
if (paste) {
  const { title, body } = paste.elements;
  const result = document.getElementById("result");
  const key = `paste:${location.pathname.toLowerCase()}`;
  let latest = 0; // so that a slow answer does not replace a later one

  // In code points, as the server counts.
  const length = () => (title.value.trim() + body.value).replace(/[\uDC00-\uDFFF]/g, "").length;
  const isTooLong = () => length() > Number(paste.dataset.limit);

  const count = () => {
    paste.querySelector("output").value = length() ? `${length().toLocaleString("en")} of at most` : "At most";
    paste.querySelector(".length").classList.toggle("over", isTooLong());
  };

  const keep = (sent) => {
    count();
    sessionStorage.removeItem(key); // the next line throws when the text is more than a tab may store
    sessionStorage.setItem(key, JSON.stringify({ title: title.value, body: body.value, sent }));
  };

  const say = (message, bad = true) => {
    const notice = document.createElement("p");
    Object.assign(notice, { className: `card notice ${bad ? "bad" : ""}`, role: bad ? "alert" : "status" });
    notice.textContent = message;
    result.replaceChildren(notice);
  };

  const send = async () => {
    const turn = ++latest;
    if (isTooLong()) return say(paste.dataset.tooLong);
    say("Reading the report…", false);
    try {
      const response = await fetch(paste.action, { method: "POST", body: new URLSearchParams(new FormData(paste)) });
      const answer = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("result");
      if (turn !== latest) return;
      if (!answer) return say(`The server, or a proxy before it, answered ${response.status}. Your text is kept.`);
      answer.querySelector("a[href^='/login']")?.removeAttribute("target"); // this tab's storage outlasts a sign-in
      result.replaceChildren(...answer.childNodes);
    } catch {
      if (turn === latest) say("The server cannot be reached. Your text is kept.");
    }
  };

  paste.addEventListener("input", () => keep(false));
  paste.addEventListener("submit", (event) => {
    event.preventDefault();
    send().then(() => result.scrollIntoView({ block: "nearest" }));
    keep(true);
  });
  const clear = paste.querySelector(".clear");
  clear.hidden = false;
  clear.addEventListener("click", () => {
    latest++;
    title.value = body.value = "";
    result.replaceChildren();
    keep(false);
  });

  const kept = JSON.parse(sessionStorage.getItem(key));
  if (kept && !result.children.length) {
    [title.value, body.value] = [kept.title, kept.body];
    if (kept.sent) send();
  }
  count();
}
