// Speed and controls with a cursor. A long drive is shown a page at a time.

const PLOTS = [
  { title: "Speed", unit: " m/s", least: 1, of: (series) => series.speed },
  { title: "Throttle − brake", unit: "", least: 1, signed: true, of: (s) => s.throttle.map((t, i) => t - s.brake[i]) },
  { title: "Steering", unit: "", least: 0.1, signed: true, of: (series) => series.steer },
];
const PLOT = { left: 160, right: 16, bottom: 18, pageTicks: 800 };

function pageOf(tick, last) {
  const span = Math.max(Math.min(last - 1, PLOT.pageTicks), 1);
  return { span, first: Math.max(Math.min(1 + Math.floor((tick - 1) / span) * span, last - span), 1) };
}

function tickAtPlot(canvas, offsetX, tick, last) {
  const { first, span } = pageOf(tick, last);
  const share = (offsetX - PLOT.left) / (canvas.clientWidth - PLOT.left - PLOT.right);
  return first + Math.min(Math.max(Math.round(share * span), 0), span - 1);
}

function drawPlots(canvas, drives, tick, last, rules) {
  const { context, width, height } = freshContext(canvas);
  const { first, span } = pageOf(tick, last);
  const xOf = (at) => PLOT.left + ((at - first) / span) * (width - PLOT.left - PLOT.right);
  const upright = (at) => polyline([[xOf(at), 4], [xOf(at), height - PLOT.bottom]]);
  const every = span > 400 ? 100 : 40;
  context.fillStyle = colour("quiet");
  for (let at = Math.ceil(first / every) * every; at <= first + span; at += every) {
    stroke(context, upright(at), colour("paper"), 1);
    context.fillText(`${Math.round(at * drives[0].step)} s`, xOf(at) - 12, height - 5);
  }
  const band = (height - PLOT.bottom) / PLOTS.length;
  PLOTS.forEach((plot, row) => {
    const lines = drives.map((drive) => plot.of(drive.ego.series));
    const most = lines.flat().reduce((sofar, value) => Math.max(sofar, Math.abs(value)), plot.least);
    const low = plot.signed ? -most : 0;
    const yOf = (value) => band * (row + 1) - 5 - ((value - low) / (most - low)) * (band - 12);
    stroke(context, polyline([[xOf(first), yOf(0)], [xOf(first + span), yOf(0)]]), colour("line"), 1);
    context.fillStyle = colour("quiet");
    context.fillText(plot.title, 10, band * (row + 0.5) - 2);
    lines.forEach((values, index) => {
      const points = values.slice(first - 1, first + span).map((value, i) => [xOf(first + i), yOf(value)]);
      context.fillStyle = colour(`side${drives[index].side}`);
      stroke(context, polyline(points), context.fillStyle, 1.5);
      if (tick <= values.length) {
        context.fillText(values[tick - 1].toFixed(2) + plot.unit, 10 + 72 * index, band * (row + 0.5) + 15);
      }
    });
  });
  for (const { tick: at } of drives.flatMap((drive) => drive.verdicts[rules].infractions)) {
    if (at >= first) stroke(context, upright(at), colour("bad"), 1);
  }
  stroke(context, upright(tick), colour("ink"), 1.5);
}
