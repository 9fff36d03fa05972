// What the other scripts share, and the start of them all. The page reads without any of them.
// Text from the cluster is only ever read and set as text.

const count = (number) => number.toLocaleString("en");

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function makeButton(element, onclick, properties = {}) {
  element.append(make("button", { type: "button", onclick, ...properties }, ...element.childNodes));
}

// The JSON in a <template>, which is not parsed until it is needed.
const parsed = {};
function dataOf(id) {
  parsed[id] ??= JSON.parse(document.getElementById(id).content.textContent);
  return parsed[id];
}

function openDialog(title, about, content) {
  const close = make("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const header = make("header", {}, make("h2", {}, title), close);
  const inside = make("div", {}, header, make("p", { className: "intro" }, about), content);
  const dialog = make("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, inside);
  // Only a click on the backdrop has the dialog itself as its target.
  dialog.onclick = ({ target }) => target === dialog && dialog.close();
  document.body.append(dialog);
  dialog.showModal();
  stackWideTables(dialog);
}

function searchBox(label) {
  return make("input", { type: "search", placeholder: label, ariaLabel: label });
}

function matcher(query) {
  const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => terms.every((term) => text.includes(term));
}

function addCopyButton(block) {
  const button = make("button", { type: "button" }, "Copy");
  const text = block.querySelector("pre");
  button.onclick = async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  };
  block.append(button);
}

function addThemeButton() {
  const root = document.documentElement;
  const onclick = () => {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  };
  const button = make("button", { id: "theme", type: "button", onclick }, "Light / dark");
  document.querySelector("nav > div").append(button);
}

function openNotesForPrinting() {
  let closed = [];
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open], .patch, .derivations, .derivations *)")];
    for (const note of closed) note.open = true;
  });
  addEventListener("afterprint", () => {
    for (const note of closed) note.open = false;
  });
}

for (const listing of document.querySelectorAll(".listing")) {
  enhanceTable(listing, listing.id === "actions" ? unlistedChanges() : []);
}
enhanceNodes();
enhanceWorkloads();
document.querySelectorAll(".code").forEach(addCopyButton);
addThemeButton();
openNotesForPrinting();
fitTablesToTheScreen();
