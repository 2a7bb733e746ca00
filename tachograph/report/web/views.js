// The address decides what is shown: #overview, #comparison, #routes, or #route=ID&rep=N&tick=N.

async function followAddress() {
  const address = location.hash;
  const wanted = new URLSearchParams(address.slice(1));
  const route = routes.find((each) => each.route === wanted.get("route") && each.rep === Number(wanted.get("rep")));
  const drives = route ? await drivesOf(route) : [];
  if (address !== location.hash) return;
  const views = [...document.querySelectorAll("main")];
  const named = views.find((each) => each !== view && address === `#${each.id}`)?.id;
  const shown = drives.length ? "replay" : wanted.has("route") ? "routes" : (named ?? "overview");
  stop();
  for (const each of views) each.hidden = each.id !== shown;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${shown}`;
  scrollTo(0, 0);
  if (drives.length) showRoute(route, drives, Number(wanted.get("tick")));
}

addEventListener("hashchange", followAddress);
followAddress();
