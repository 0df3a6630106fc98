// Runs before a page is drawn. The token is kept in this origin's storage, which no other port can read,
// and taken out of the address bar, so that an address can be passed on without it.
{
  const { token, unlock } = document.currentScript.dataset;
  const address = new URL(location);
  const refused = address.searchParams.get("token");

  function goOn() {
    if (!localStorage.token || localStorage.token === refused) return;
    address.searchParams.set("token", localStorage.token);
    if (unlock === "at once") {
      // This detour hides Reload and Back from the browser, so page.js puts the page where it was.
      if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") sessionStorage.returning = "yes";
      document.documentElement.hidden = true;
      location.replace(address);
    } else {
      // Another site may have sent the browser here: only a click goes on.
      addEventListener("DOMContentLoaded", () => Object.assign(document.getElementById("unlock"), { href: address, hidden: false }));
    }
  }

  try {
    if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
    if (token) {
      localStorage.token = token;
      address.searchParams.delete("token");
      history.replaceState(null, "", address);
    } else {
      goOn();
      addEventListener("storage", goOn); // another tab has opened the new address
    }
  } catch {
    // Storage is switched off, so the token stays in the address.
  }
}
