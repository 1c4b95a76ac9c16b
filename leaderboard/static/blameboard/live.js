// Keeps #live up to date for as long as the server marks it with data-live.
const text = (element) => element.textContent;

async function refresh() {
  const shown = document.getElementById("live");
  try {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("live");
    // Only on a change, since replacing takes the keyboard's focus away.
    if (fresh && text(fresh) !== text(shown)) shown.replaceWith(fresh);
    if (fresh && !fresh.hasAttribute("data-live")) return;
  } catch {
    // The server may be restarting.
  }
  setTimeout(refresh, 2000);
}

setTimeout(refresh, 1000);
