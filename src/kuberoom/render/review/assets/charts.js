// One workload's use over time, against its requests.

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const moment = (seconds) => `${new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`;

function workloadChart(resource, unit, [points, top, ticks, requested, proposed, busiest]) {
  const { start, step, steps, dates } = dataOf("chart-data");
  const down = (height) => `${100 - height}%`;
  const across = (kind, height) => shape("line", { class: kind, x2: "100%", y1: down(height), y2: down(height) });
  const levels = [["today", "Requested", requested], ["proposed", "Proposed", proposed]].filter((level) => level[2]);

  const amountAxis = ticks.flatMap(([height, text]) => [
    across("grid", height),
    shape("text", { x: -6, y: down(height), dy: 4, "text-anchor": "end" }, text),
  ]);
  const timeAxis = dates.flatMap(([x, text]) => [
    shape("line", { class: "tick", x1: `${x}%`, x2: `${x}%`, y1: "100%", y2: "103%" }),
    shape("text", { x: `${x}%`, y: "100%", dy: 18, "text-anchor": "middle" }, text),
  ]);
  const bars = points.flatMap((point, index) => {
    if (point === null) return [];
    const height = (100 * point) / top;
    const box = { x: `${(100 * index) / steps}%`, width: `${90 / steps}%`, y: down(height), height: `${height}%` };
    return shape("rect", { class: "bar", ...box }, shape("title", {}, `${moment(start + index * step)}: ${point}${unit}`));
  });
  const rules = levels.map(([kind, , [height]]) => across(`rule ${kind}`, height));

  const key = (kind, label, text) => make("span", { className: `key ${kind}` }, `${label} `, make("b", {}, text));
  const keys = levels.map(([kind, label, [, text]]) => key(`rule ${kind}`, label, text));
  const about = { class: "chart", role: "img", "aria-label": `${resource} used over time, against what is requested` };
  return make(
    "figure",
    { className: "card" },
    make("h3", {}, resource),
    make("p", { className: "legend" }, ...keys, key("used", "Used, up to", busiest)),
    shape("svg", about, ...amountAxis, ...timeAxis, ...bars, ...rules),
  );
}

function openWorkload(key) {
  const { start, step, steps, workloads } = dataOf("chart-data");
  const [pods, cpu, memory] = workloads[key];
  const [kind, ...path] = key.split("/");
  const about = `${kind}, from ${moment(start)} to ${moment(start + step * steps)}. The lines are for ${pods}. `
    + "A bar adds up the pods that were measured then. It is a mean, so short peaks are higher.";
  openDialog(path.join("/"), about, make("div", {}, workloadChart("CPU", "m", cpu), workloadChart("Memory", "Mi", memory)));
}

function enhanceWorkloads() {
  if (!document.getElementById("chart-data")) return;
  for (const name of document.querySelectorAll("[data-workload]")) {
    if (!Object.hasOwn(dataOf("chart-data").workloads, name.dataset.workload)) continue;
    const open = () => openWorkload(name.dataset.workload);
    makeButton(name, open, { className: "opens", ariaHasPopup: "dialog" });
    for (const cell of name.closest("tr")?.querySelectorAll(".trend") ?? []) {
      cell.classList.add("opening");
      cell.onclick = open;
    }
  }
}
