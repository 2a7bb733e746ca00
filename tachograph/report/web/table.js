// Sorting and filtering the routes.

const filters = document.querySelector("#filters");
const routes = [...document.querySelectorAll("#routes tbody tr")].map((row, index) => ({
  row,
  index,
  text: row.textContent.toLowerCase(),
  ...JSON.parse(row.dataset.facts),
}));
const CHOICES = ["status", "town", "type"];

function filterRoutes() {
  const wanted = Object.fromEntries(new FormData(filters));
  const inRange = (score) => score >= Number(wanted.low) && score <= Number(wanted.high || 100);
  for (const route of routes) {
    route.row.hidden = !(
      route.text.includes(wanted.text.trim().toLowerCase()) &&
      CHOICES.every((name) => !wanted[name] || route[name].includes(wanted[name])) &&
      route.scores.some(inRange)
    );
  }
  filters.querySelector("output").value = `${routes.filter(({ row }) => !row.hidden).length} of ${routes.length}`;
}

function sortRoutes(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = header.matches(".number")
    ? (a, b) => (Number(a) || 0) - (Number(b) || 0)
    : new Intl.Collator("en", { numeric: true }).compare;
  const cell = ({ row }) => row.cells[header.cellIndex].textContent;
  const sorted = routes.toSorted((a, b) => sign * compare(cell(a), cell(b)));
  document.querySelector("#routes tbody").append(...sorted.map(({ row }) => row));
}

for (const name of CHOICES) {
  const values = [...new Set(routes.flatMap((route) => route[name]))].sort();
  filters.elements[name].append(...values.map((value) => new Option(value, value)));
}
for (const header of document.querySelectorAll("#routes th")) header.onclick = () => sortRoutes(header);
filters.oninput = filterRoutes;
filters.onsubmit = (event) => event.preventDefault();
filterRoutes();
