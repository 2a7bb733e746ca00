// Plays one route: one drive, or one from each side.

const view = document.querySelector("#replay");
const [sceneCanvas, plotCanvas, scrub, playButton, rulesChoice] = ["scene", "plots", "scrub", "play", "rules"].map((id) =>
  document.getElementById(id),
);
const labels = JSON.parse(view.dataset.labels);
const player = { route: null, drives: [], focus: null, tick: 1, last: 1, metresHigh: 55, frame: null };

async function unpack(source, side) {
  const bytes = Uint8Array.from(atob(source.textContent), (character) => character.charCodeAt(0));
  const drive = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const { series } of [drive.ego, ...drive.actors]) {
    for (const [name, steps] of Object.entries(series)) {
      let sum = 0;
      series[name] = steps.map((step) => (sum += step) / 100);
    }
  }
  return { ...drive, side, ticks: drive.ego.series.x.length };
}

async function drivesOf(route) {
  const sources = labels.map((_, side) => document.getElementById(`replay-${route.index}-${side}`));
  return (await Promise.all(sources.map((source, side) => source && unpack(source, side)))).filter(Boolean);
}

function showRoute(route, drives, tick) {
  const last = Math.max(...drives.map((drive) => drive.ticks), 1);
  Object.assign(player, { route, drives, focus: drives[0], last });
  const about = element("small", "", [...route.town, route.row.cells[2].textContent].filter(Boolean).join(" · "));
  view.querySelector("h1").replaceChildren(`Route ${route.row.cells[0].textContent}`, about);
  scrub.max = last;
  showVerdicts();
  seek(tick);
}

function showVerdicts() {
  const choose = (drive, tick = player.tick) => {
    player.focus = drive;
    step(tick - player.tick);
  };
  const card = (drive) => verdictCard(drive, labels.length > 1 && labels[drive.side], rulesChoice.value, choose);
  document.querySelector("#verdicts").replaceChildren(...player.drives.map(card));
}

function seek(tick) {
  const { drives, focus, last, metresHigh } = player;
  scrub.value = player.tick = tick = Math.min(Math.max(Math.round(tick) || 1, 1), last);
  document.querySelector("#clock").value = `Tick ${tick} of ${last} · ${(tick * focus.step).toFixed(2)} s`;
  view.querySelectorAll("[name=focus]").forEach((radio, index) => (radio.checked = drives[index] === focus));
  drawScene(sceneCanvas, drives, focus, tick, metresHigh, rulesChoice.value);
  drawPlots(plotCanvas, drives, tick, last, rulesChoice.value);
}

function stop() {
  cancelAnimationFrame(player.frame);
  player.frame = null;
  playButton.textContent = "Play";
}

// Pauses, moves, and makes the address name the tick.
function step(ticks) {
  stop();
  seek(player.tick + ticks);
  const { route, rep } = player.route;
  history.replaceState(null, "", `#${new URLSearchParams({ route, rep, tick: player.tick })}`);
}

function togglePlay() {
  if (player.frame) return step(0);
  const [from, began] = [player.tick < player.last ? player.tick : 1, performance.now()];
  const advance = () => {
    player.frame = requestAnimationFrame(advance);
    seek(from + (performance.now() - began) / 1000 / player.focus.step);
    if (player.tick === player.last) step(0);
  };
  playButton.textContent = "Pause";
  advance();
}

function zoom(factor) {
  player.metresHigh = Math.min(Math.max(player.metresHigh * factor, 15), 400);
  seek(player.tick);
}

addEventListener("keydown", (event) => {
  const stride = event.shiftKey ? 20 : 1;
  const action = {
    " ": togglePlay,
    ArrowLeft: () => step(-stride),
    ArrowRight: () => step(stride),
    Home: () => step(-player.last),
    End: () => step(player.last),
    "+": () => zoom(0.8),
    "=": () => zoom(0.8),
    "-": () => zoom(1.25),
  }[event.key];
  if (action && !view.hidden && !(event.ctrlKey || event.metaKey || event.altKey) && event.target !== rulesChoice) {
    event.preventDefault();
    action();
  }
});
addEventListener("resize", () => view.hidden || seek(player.tick));
playButton.onclick = togglePlay;
scrub.oninput = () => step(scrub.value - player.tick);
rulesChoice.onchange = () => {
  showVerdicts();
  seek(player.tick);
};
sceneCanvas.onwheel = (event) => {
  event.preventDefault();
  zoom(1.002 ** event.deltaY);
};
plotCanvas.onpointerdown = plotCanvas.onpointermove = (event) => {
  if (event.buttons) step(tickAtPlot(plotCanvas, event.offsetX, player.tick, player.last) - player.tick);
};
