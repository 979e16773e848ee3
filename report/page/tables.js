// Tables, for every section.

const TABLE_PAGE = 10;

// Long code is cut to one line, and shows in full when pointed at.
function cellOf(className, content) {
  const cell = element("td", className, content);
  if (className === "cut" && typeof content === "string") cell.title = content;
  return cell;
}

// Each column is [heading, class, cell of an item], or false to leave it out.
function table(allColumns, items) {
  const columns = allColumns.filter(Boolean);
  const head = columns.map(([heading, className]) =>
    element("th", className === "number" ? className : "", heading),
  );
  const body = element("table", "", element("tr", "", ...head));
  const row = (item) =>
    element("tr", "", ...columns.map(([, className, cell]) => cellOf(className, cell(item))));
  const holder = element("div", "", body);
  appendPaged(holder, body, items, row, TABLE_PAGE);
  return holder;
}

function share(fraction) {
  const filled = element("span");
  filled.style.width = `${Math.min(100, 100 * fraction)}%`;
  return element("span", "share", filled);
}

// A row that opens, and makes its contents only then.
function groupRow(name, size, fraction, note, contents) {
  const label = element("span", "code", name);
  label.title = name;
  const amount = element("span", "amount", formatBytes(size));
  const summary = element("summary", "", amount, share(fraction), label, element("span", "hint word", note));
  const details = element("details", "", summary);
  summary.addEventListener("click", () => details.append(contents()), { once: true });
  return details;
}

// Items that have a `place` and a `size`, as a group for each place, largest first.
function tableByPlace(items, nouns, columns) {
  const groups = new Map();
  let total = 0;
  for (const item of [...items].sort((a, b) => b.size - a.size)) {
    if (!groups.has(item.place)) groups.set(item.place, { place: item.place, size: 0, items: [] });
    groups.get(item.place).size += item.size;
    groups.get(item.place).items.push(item);
    total += item.size;
  }
  const render = ({ place, size, items: members }) =>
    groupRow(place, size, size / total, plural(members.length, ...nouns), () => table(columns, members));
  const holder = element("div");
  const largestFirst = [...groups.values()].sort((a, b) => b.size - a.size);
  appendPaged(holder, holder, largestFirst, render, TABLE_PAGE);
  return holder;
}

function fillSection(id, items, whenEmpty, render) {
  const content = items.length > 0 ? render() : element("span", "hint", whenEmpty);
  byId(id).lastElementChild.replaceChildren(content);
}
