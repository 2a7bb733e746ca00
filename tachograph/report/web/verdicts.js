// A drive's score and infractions. Text from logs only ever becomes a text node.

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function jumpTo(text, onClick) {
  return element("p", "", Object.assign(element("button", "jump", text), { onclick: onClick }));
}

function infractionItem(drive, infraction, onChosen) {
  const { kind, factor, weight, tick, line, message, values, raw, blame } = infraction;
  const cost = weight ? `weight ${Number(weight.toFixed(4))}` : factor === 1 ? "no factor" : `× ${Number(factor.toFixed(4))}`;
  const button = element("button", "infraction", element("b", "", kind.replaceAll("_", " "), element("small", "", blame)), cost);
  if (tick) button.append(element("span", "quiet", `tick ${tick}`));
  const evidence = element("div", "evidence", element("p", "", message), element("p", "", values));
  if (line) evidence.append(element("p", "quiet", `Line ${line} of ${drive.log}`), element("pre", "", raw));
  evidence.hidden = true;
  button.onclick = () => {
    for (const other of document.querySelectorAll(".infraction")) {
      other.ariaExpanded = other === button;
      other.nextSibling.hidden = other !== button;
    }
    onChosen(drive, tick ?? 1);
  };
  return [button, evidence];
}

// `label` is given where there are two drives. `onChosen` gets the drive, and a tick if an infraction was clicked.
function verdictCard(drive, label, rules, onChosen) {
  const { score, status, ending, arithmetic, infractions } = drive.verdicts[rules];
  const { text, tick } = drive.closestCall;
  const title = element("h2", "", `${label ? `${label} · ` : ""}${drive.outcome ?? `${score.toFixed(2)} · ${status}`}`);
  const card = element(
    "div",
    `card side${drive.side}`,
    title,
    element("p", "", arithmetic.replaceAll(" x ", " × ")),
    ...infractions.flatMap((infraction) => infractionItem(drive, infraction, onChosen)),
    tick ? jumpTo(text, () => onChosen(drive, tick)) : element("p", "quiet", text),
    ...[ending, ...drive.notes].map((note) => element("p", "quiet", note)),
  );
  if (label) {
    const follow = element("label", "", Object.assign(element("input", ""), { type: "radio", name: "focus" }));
    follow.append(" Follow, with this drive's traffic and lights");
    follow.onchange = () => onChosen(drive);
    card.append(follow);
  }
  return card;
}
