// Runs before a page is drawn. The token is kept in this origin's storage, which no other port can read,
// and taken out of the address bar, so that an address can be passed on without it.
{
  const { token, unlock, address: standsFor } = document.currentScript.dataset;
  // The answer to a form stands for a page that can be loaded again.
  const address = new URL(standsFor ?? location, location);
  const refused = address.searchParams.get("token");
  try {
    if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
    if (token) {
      localStorage.token = token;
      address.searchParams.delete("token");
      history.replaceState(null, "", address);
    } else if (localStorage.token && localStorage.token !== refused) {
      address.searchParams.set("token", localStorage.token);
      if (unlock === "at once") location.replace(address);
      // Another site may have sent the browser here: only a click goes on.
      addEventListener("DOMContentLoaded", () => {
        if (unlock === "at once") document.body.hidden = true;
        Object.assign(document.getElementById("unlock"), { href: address, hidden: false });
      });
    }
  } catch {
    // Storage is switched off, so the token stays in the address.
  }
}
