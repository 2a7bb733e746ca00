// The camera's picture of a tick, with the agent's plan on it.

const NEAREST_M = 0.3;
const footage = { excerpt: null, video: null };

const outcomeOf = (video, event) =>
  new Promise((resolve) => {
    video[`on${event}`] = () => resolve(true);
    video.onerror = () => resolve(false);
  });

// Resolves to a video element that shows that very tick, or to null.
async function frameAt(drive, tick) {
  const excerpt = drive.videos.find(({ first, last }) => first <= tick && tick <= last);
  if (!excerpt) return null;
  if (footage.excerpt !== excerpt) {
    if (footage.video) URL.revokeObjectURL(footage.video.src);
    const src = URL.createObjectURL(new Blob([bytesOf(excerpt.source)], { type: "video/webm" }));
    Object.assign(footage, { excerpt, video: Object.assign(document.createElement("video"), { preload: "auto", src }) });
    await outcomeOf(footage.video, "loadeddata");
  }
  const { video } = footage;
  if (video.error) return null;
  video.currentTime = (tick - excerpt.first + 0.5) * drive.step;
  return (await outcomeOf(video, "seeked")) ? video : null;
}

function drawIntentOnPicture(context, drive, tick) {
  const ego = poseAt(drive.ego, tick);
  const seen = (place) => {
    const [x, y, z] = intoFrame(ego, place);
    return drive.camera.projection.map(([a, b, c, d]) => a * x + b * y + c * z + d);
  };
  const pixel = ([u, v, depth]) => [u / depth, v / depth];
  const clipped = (a, b) => (a[2] >= NEAREST_M ? a : a.map((own, i) => own + ((b[i] - own) * (NEAREST_M - a[2])) / (b[2] - a[2])));
  const { trajectory, boxes } = intentAt(drive, tick);
  for (const line of [trajectory, ...boxes].map((places) => places.map(seen))) {
    line.slice(1).forEach((b, index) => {
      const a = line[index];
      if (Math.max(a[2], b[2]) >= NEAREST_M) stroke(context, polyline([clipped(a, b), clipped(b, a)].map(pixel)), colour("intent"), 1.5);
    });
  }
  context.fillStyle = colour("intent");
  for (const point of trajectory.map(seen)) if (point[2] >= NEAREST_M) context.fill(circle(...pixel(point), 3));
}

function drawCamera(figure, drive, tick, video) {
  const [canvas, caption, list] = figure.children;
  const values = loggedAt(drive, tick).flatMap(({ numbers, texts }) => Object.entries({ ...numbers, ...texts }));
  list.replaceChildren(...[...new Map(values)].map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
  canvas.hidden = caption.hidden = !drive.camera;
  if (!drive.camera) return;
  [canvas.width, canvas.height] = drive.camera.size.map((pixels) => 2 * pixels);
  const kept = drive.videos.map(({ first, last }) => `${first}–${last}`).join(", ");
  caption.textContent = video
    ? `Camera ${drive.camera.id}, tick ${tick}`
    : `No picture of this tick. This report has ${kept ? `ticks ${kept}` : "none of this drive"}.`;
  if (!video) return;
  const context = canvas.getContext("2d");
  context.scale(2, 2);
  context.drawImage(video, 0, 0, ...drive.camera.size);
  drawIntentOnPicture(context, drive, tick);
}
