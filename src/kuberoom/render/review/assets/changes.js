// The changes that are too many to list, for a filter to find. Their rows are as in changes.html.

function unlistedChanges() {
  return dataOf("change-data").map((change) => {
    const [kind, namespace, name, owner, ticket] = change;
    const find = `${kind}/${namespace}/${name} ${kind}/${name} ${owner} ${ticket}`;
    return { dataset: { owner, namespace, find }, build: () => changeRow(change) };
  });
}

function changeRow([kind, namespace, name, owner, , wave, edits, notes, hasPatch, amounts]) {
  const edit = ([what, current, proposed, reason]) => make(
    "div",
    { className: "edit" },
    make("span", { className: "dim" }, what),
    ` ${current} → `,
    make("b", {}, proposed),
    make("small", {}, reason),
  );
  const figure = ([value, text]) => {
    const cell = make("td", { className: value ? "num" : "num dim" }, text);
    cell.dataset.v = value ?? "";
    return cell;
  };
  const patch = hasPatch ? "Its patch and rollback are in patches/" : "No patch can say this; make it by hand";
  return make(
    "tr",
    {},
    make("td", { className: "name" }, make("b", {}, name), " ", make("small", {}, `${namespace} · ${kind}`)),
    ...(document.querySelector("#actions td.owner") ? [make("td", { className: "owner" }, owner)] : []),
    figure([wave, wave]),
    make("td", { className: "prose" }, ...edits.map(edit), ...[...notes, patch].map((note) => make("small", {}, `${note}.`))),
    ...amounts.map(figure),
  );
}
