// The map of nodes, and what is on one of them.

function enhanceMap(map) {
  const RESOURCES = ["CPU", "Memory", "Pods"];
  const HINT = "Point at a node and click it, or use the arrow keys and Enter.";
  const cells = [...map.querySelectorAll(".cells i")];
  if (!cells.length) return;
  const fullest = new Map(cells.map((cell) => [cell, cell.className]));
  const search = searchBox("Find a node");
  const options = RESOURCES.map((name, index) => new Option(`Colour by ${name}`, index));
  const colour = make("select", { ariaLabel: "Colour" }, new Option("Colour by fullest", ""), ...options);
  const status = make("output");
  const readout = make("output", { className: "readout" });
  const stated = make("p", { className: "filtered" });
  let picked = null;

  function pick(cell) {
    picked?.classList.remove("picked");
    picked = cell;
    cell.classList.add("picked");
    const shares = cell.dataset.full.split(" ");
    const figures = RESOURCES.map((name, index) => `${name} ${shares[index]}`).join(", ");
    readout.replaceChildren(make("b", {}, cell.dataset.name), ` ${figures}`);
  }

  function paint() {
    const matches = matcher(search.value);
    const found = new Set(cells.filter((cell) => matches(cell.dataset.name.toLowerCase())));
    for (const cell of cells) {
      const shade = colour.value ? `s${cell.dataset.shades[colour.value]}` : fullest.get(cell);
      cell.className = found.has(cell) ? shade : `${shade} faded`;
    }
    status.value = search.value ? `${count(found.size)} of ${count(cells.length)} match` : "";
    stated.textContent = [
      search.value && `Filtered by the text “${search.value}”: ${status.value}, and the others are faded.`,
      colour.value && `Coloured by ${RESOURCES[colour.value]} alone.`,
    ].join(" ").trim();
    picked = null;
    readout.replaceChildren(HINT);
    if (search.value && found.size) pick(found.values().next().value);
  }

  function openOnEnter(event) {
    if (event.key !== "Enter" || !picked) return;
    event.preventDefault();
    openNode(picked.dataset.name);
  }

  function move(event) {
    openOnEnter(event);
    const across = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (!step) return;
    event.preventDefault();
    const pool = [...event.currentTarget.children];
    const index = pool.indexOf(picked);
    pick(index < 0 ? pool[0] : (pool[index + step] ?? picked));
    picked.scrollIntoView({ block: "nearest" });
  }

  for (const pool of map.querySelectorAll(".cells")) {
    Object.assign(pool, { tabIndex: 0, role: "group", onkeydown: move });
    pool.ariaLabel = pool.previousElementSibling.textContent;
    pool.onpointerover = ({ target }) => {
      if (fullest.has(target)) pick(target);
    };
    pool.onclick = ({ target }) => {
      if (fullest.has(target)) openNode(target.dataset.name);
    };
  }
  search.oninput = colour.onchange = paint;
  search.onkeydown = openOnEnter;
  map.prepend(make("div", { className: "tools" }, search, colour, status), stated, readout);
  paint();
}

function openNode(name) {
  const { groups, nodes } = dataOf("node-data");
  const [, pool, requested, allocatable, counts] = nodes.find((node) => node[0] === name);
  const where = pool ? `Pool ${pool}` : "Cordoned or not ready";
  if (requested.includes(null)) {
    openDialog(name, where, make("p", {}, "The pods were not read, so what is on it is not known."));
    return;
  }

  const rows = counts.map(([index, pods]) => {
    const [kind, namespace, workload, owner, cpu, memory] = groups[index];
    const about = make("small", {}, `${namespace} · ${kind}`, owner && ` · owned by ${owner}`);
    return { label: [make("b", {}, workload), " ", about], amounts: [pods, pods * cpu, pods * memory] };
  });
  const share = ({ amounts }) => Math.max(...[1, 2].map((at) => amounts[at] / (allocatable[at] || 1)));
  rows.sort((a, b) => share(b) - share(a));
  const unlisted = requested.map((all, at) => rows.reduce((left, row) => left - row.amounts[at], all));
  if (unlisted.some(Boolean)) rows.push({ label: ["Requests that no listed pod accounts for"], amounts: unlisted });
  const totals = [
    { label: ["Requested"], amounts: requested },
    { label: ["Available to pods"], amounts: allocatable },
    { label: ["Not requested"], amounts: allocatable.map((all, at) => all - requested[at]) },
  ];

  const line = ({ label, amounts: [pods, cpu, memory] }) => make(
    "tr",
    {},
    make("td", { className: "name" }, ...label),
    ...[count(pods), inColumn(cpu / 1000), inColumn(memory / 2 ** 30)].map((text) => make("td", { className: "num" }, text)),
  );
  const headings = ["Pods", "CPU, cores", "Memory, GiB"].map((text) => make("th", { className: "num" }, text));
  const table = make(
    "table",
    {},
    make("thead", {}, make("tr", {}, make("th", {}, "Workload"), ...headings)),
    make("tbody", {}, ...rows.map(line)),
    make("tfoot", { className: "sum" }, ...totals.map(line)),
  );
  const about = rows.length ? "What its pods request today, largest first." : "No pods are on it.";
  openDialog(name, `${where}. ${about}`, make("div", { className: "scroll" }, table));
}

// Two decimals, and three where a request would otherwise read as nothing.
function inColumn(value) {
  const digits = !value ? 0 : Math.abs(value) < 0.01 ? 3 : 2;
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

function enhanceNodes() {
  document.querySelectorAll("#map").forEach(enhanceMap);
  for (const name of document.querySelectorAll("[data-node]")) {
    makeButton(name, () => openNode(name.textContent), { className: "opens", ariaHasPopup: "dialog" });
  }
}
