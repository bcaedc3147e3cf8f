// @ts-check
// Selects what the page of ShaderPage.java shows and highlights.

/** @param {string} selector @param {ParentNode} parent @returns {HTMLElement[]} */
function findAll(selector, parent = document) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

const [statusBar] = findAll("#status");
const fileList = /** @type {HTMLSelectElement | undefined} */ (findAll("#file")[0]);
const locations = String(findAll("#locations")[0].getAttribute("value"))
  .split(" ")
  .map((entry) => ({ line: entry.split("/")[0], caller: Number(entry.split("/")[1]) }));

/** The value that each attribute must have for its element to be shown. @type {Record<string, string>} */
const shown = { kernel: "0", view: "assembly", file: fileList?.value ?? "" };
const switchedElements = findAll("[data-kernel], [data-view], [data-file]");

/** @param {Record<string, string>} changes */
function showElements(changes) {
  Object.assign(shown, changes);
  for (const element of switchedElements) {
    element.hidden = Object.keys(shown).some((name) => (element.dataset[name] ?? shown[name]) !== shown[name]);
  }
  for (const button of findAll("[data-show-view]")) {
    button.ariaPressed = String(button.dataset.showView === shown.view);
  }
  if (fileList) fileList.value = shown.file;
}

function getCodeListing() {
  return findAll("#code .listing:not([hidden])")[0];
}

/** Scrolls the listing of `row`, and not the page. @param {HTMLElement | undefined} row */
function scrollToRow(row) {
  const listing = row?.closest(".listing");
  if (row && listing) {
    // Until the rows around it are laid out, their height is only an estimate.
    for (const group of [row.parentElement?.previousElementSibling, row.parentElement]) {
      group?.classList.add("laid-out");
    }
    listing.scrollTop +=
      row.getBoundingClientRect().top - listing.getBoundingClientRect().top - listing.clientHeight / 4;
  }
}

/** Scrolls to the next highlighted code below the visible rows, or else to the first. */
function scrollToNextRows() {
  const listing = getCodeListing();
  const rows = findAll(".selected, .called", listing);
  const bottom = listing.getBoundingClientRect().bottom;
  scrollToRow(rows.find((row) => row.getBoundingClientRect().top >= bottom) ?? rows[0]);
}

/** @param {string} line */
function createLink(line) {
  const [file, number] = line.split(":");
  const link = document.createElement("a");
  link.dataset.line = line;
  link.textContent = `${findAll(`#file [value="${file}"]`)[0]?.dataset.name}:${number}`;
  return link;
}

/**
 * Highlights `line`, its code, and more faintly the code of its calls.
 *
 * @param {string} line
 * @param {Element | null} origin the clicked element, whose pane does not scroll
 */
function selectLine(line, origin) {
  for (const element of findAll(".selected, .called, .producer")) {
    element.classList.remove("selected", "called", "producer");
  }
  statusBar.replaceChildren("No source line");
  const [sourceRow] = findAll(`#source [data-line="${CSS.escape(line)}"]`);
  if (!sourceRow) return;
  // A caller precedes the locations that it calls.
  const classes = [""];
  for (const { line: ownLine, caller } of locations.slice(1)) {
    classes.push(ownLine === line ? "selected" : classes[caller] && "called");
  }
  for (const row of findAll("[data-location]")) {
    const name = classes[Number(row.dataset.location)];
    if (name) row.classList.add(name);
  }
  for (const element of findAll(`[data-line="${line}"]`)) element.classList.add("selected");
  showElements({ file: line.split(":")[0] });
  if (!origin?.closest("#source")) scrollToRow(sourceRow);
  if (!origin?.closest("#code")) scrollToSelectedCode();
  const [own, called] = ["selected", "called"].map(
    (name) => findAll(`[data-view="assembly"][data-kernel="${shown.kernel}"] .${name}`).length,
  );
  statusBar.replaceChildren(createLink(line), ` · instructions: ${own}${called ? `, and ${called} in its calls` : ""}`);
  history.replaceState(null, "", `#${line}`);
}

function scrollToSelectedCode() {
  scrollToRow(findAll(".selected", getCodeListing())[0] ?? findAll(".called", getCodeListing())[0]);
}

/** Selects the line of an instruction, and shows its stall and its call stack. @param {HTMLElement} row */
function selectInstruction(row) {
  const { line, caller } = locations[Number(row.dataset.location)];
  selectLine(line, row);
  if (row.dataset.stall) {
    statusBar.append(` · stalled: ${row.dataset.stall}`);
    const [producer] = findAll(`[data-index="${row.dataset.producer}"]`, getCodeListing());
    producer?.classList.add("producer");
    const producerLine = locations[Number(producer?.dataset.location ?? 0)].line;
    if (producerLine) statusBar.append(" at ", createLink(producerLine));
  }
  for (let index = caller; index !== 0; index = locations[index].caller) {
    statusBar.append(index === caller ? " · called from " : " ← ", createLink(locations[index].line));
  }
}

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement | null} */ (
    /** @type {Element} */ (event.target).closest("button, [data-line], [data-location]")
  );
  if (!target) return;
  const { line, location, showKernel, showView } = target.dataset;
  if (line) {
    selectLine(line, target);
  } else if (location) {
    selectInstruction(target);
  } else if (target.id === "next") {
    scrollToNextRows();
  } else if (showKernel || showView) {
    showElements({ kernel: showKernel ?? shown.kernel, view: showView ?? shown.view });
    scrollToSelectedCode();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "n" && event.target !== fileList) scrollToNextRows();
});
fileList?.addEventListener("change", () => showElements({ file: fileList.value }));

showElements({});
const initialLine = location.hash.slice(1) || findAll('aside .entry:not([data-line=""])')[0]?.dataset.line;
if (initialLine) selectLine(initialLine, null);
