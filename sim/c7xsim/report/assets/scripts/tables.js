// Every table sorts by a column. A long one also filters, by words or by column, and then fires "filtered".
const FEWEST_ROWS_TO_FILTER = 9;
const MOST_MENU_CHOICES = 24;
const LONGEST_MENU_CHOICE = 16;

function cellNumber(text) {
  return parseFloat(text.replaceAll(",", ""));
}

function sortBy(heading) {
  const numeric = heading.classList.contains("number");
  const sorted = heading.getAttribute("aria-sort");
  const descending = sorted ? sorted === "ascending" : numeric;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const direction = descending ? -1 : 1;
  function compare(firstRow, secondRow) {
    const first = firstRow.cells[heading.cellIndex].textContent;
    const second = secondRow.cells[heading.cellIndex].textContent;
    if (!numeric) return direction * first.localeCompare(second, "en", { numeric: true });
    // Cells with no number go last either way.
    if (isNaN(cellNumber(first))) return 1;
    if (isNaN(cellNumber(second))) return -1;
    return direction * (cellNumber(first) - cellNumber(second));
  }
  const body = heading.closest("table").tBodies[0];
  for (const row of [...body.rows].sort(compare)) body.append(row);
}

function hasWords(text, query) {
  const lowered = text.toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => lowered.includes(word));
}

// The query is a number, perhaps after >, >=, < or <=. Until it is one, it hides nothing.
function meetsComparison(text, query) {
  const [, sign, rest] = query.trim().match(/^([<>]?=?)(.*)$/);
  const limit = cellNumber(rest);
  const value = cellNumber(text);
  if (isNaN(limit)) return true;
  if (value === limit) return sign !== "<" && sign !== ">";
  return sign.startsWith(value > limit ? ">" : "<") && !isNaN(value);
}

function cellItems(text) {
  return text.split(", ").filter(Boolean);
}

// A comparison for numbers, a menu for a column of a few short values, and words for the rest.
function columnFilter(heading, rows) {
  const ariaLabel = `Filter by ${heading.textContent}`;
  if (heading.classList.contains("number")) {
    const title = "A number, or a comparison such as >100";
    return { control: element("input", { ariaLabel, title, size: 1, placeholder: "> 0" }), accepts: meetsComparison };
  }
  const choices = [...new Set(rows.flatMap((row) => cellItems(row.cells[heading.cellIndex].textContent)))];
  const isShort = choices.every((choice) => choice.length <= LONGEST_MENU_CHOICE);
  if (!isShort || choices.length > MOST_MENU_CHOICES || choices.length >= rows.length) {
    return { control: element("input", { ariaLabel, size: 1, placeholder: "contains" }), accepts: hasWords };
  }
  choices.sort((first, second) => first.localeCompare(second, "en", { numeric: true }));
  const options = choices.map((choice) => new Option(choice, choice));
  const control = element("select", { ariaLabel }, new Option("all", ""), ...options);
  return { control, accepts: (text, choice) => cellItems(text).includes(choice) };
}

function addFilters(card, headings, rows) {
  const filters = headings.map((heading) => columnFilter(heading, rows));
  const cells = filters.map((filter) => element("td", {}, filter.control));
  card.querySelector("thead").append(element("tr", { className: "filters" }, ...cells));

  const ariaLabel = `Search ${card.querySelector("h2").textContent}`;
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel });
  const count = element("span", { className: "caption count", ariaLive: "polite" });
  card.querySelector(".bar").append(count, search);

  function accepts(row) {
    const texts = [...row.cells].map((cell) => cell.textContent);
    for (const [column, filter] of filters.entries()) {
      if (filter.control.value && !filter.accepts(texts[column], filter.control.value)) return false;
    }
    return hasWords(texts.join(" "), search.value);
  }
  card.addEventListener("input", () => {
    for (const row of rows) row.hidden = !accepts(row);
    const shown = rows.filter((row) => !row.hidden);
    count.textContent = shown.length < rows.length ? `${shown.length} of ${rows.length}` : "";
    card.dispatchEvent(new Event("filtered"));
  });
}

// A long table scrolls, and starts with its answer in sight.
function showAnswer(card) {
  const scroller = card.querySelector(".scroll");
  const answer = card.querySelector("tr.answer")?.getBoundingClientRect();
  const frame = scroller.getBoundingClientRect();
  if (answer && answer.bottom > frame.bottom) scroller.scrollTop = answer.top - frame.top - frame.height / 2;
}

for (const card of document.querySelectorAll(".card.table")) {
  const headings = [...card.querySelectorAll("th")];
  const rows = [...card.querySelector("tbody").rows];
  for (const heading of headings) {
    heading.replaceChildren(element("button", { type: "button" }, heading.textContent));
    heading.addEventListener("click", () => sortBy(heading));
  }
  if (rows.length >= FEWEST_ROWS_TO_FILTER) addFilters(card, headings, rows);
  showAnswer(card);
}
