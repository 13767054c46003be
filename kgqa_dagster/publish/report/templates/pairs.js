// The searchable list. Text reaches the page only as text nodes, never as HTML.
const PAGE = 10;
const byId = (id) => document.getElementById(id);
const whole = (number) => number.toLocaleString("en");

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const chip = (text, kind = "") => text && make("span", { className: `chip ${kind}` }, text);

function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function highlighted(source, evidence) {
  const characters = [...`${source.title}\n${source.abstract}`]; // offsets count code points, not UTF-16 units
  const between = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let done = 0;
  for (const { start, end } of evidence.filter((sentence) => sentence.pmid === source.pmid)) {
    pieces.push(between(done, start), make("mark", {}, between(start, end)));
    done = end;
  }
  const link = { href: `https://pubmed.ncbi.nlm.nih.gov/${source.pmid}/`, target: "_blank" };
  const name = /^\d+$/.test(source.pmid) ? make("a", link, `PMID ${source.pmid}`) : make("b", {}, source.pmid);
  return [
    make("div", {}, name, source.year && ` · ${source.year}`),
    make("p", { className: "abstract" }, pieces, between(done)),
  ];
}

function reply({ model, status, response, grade, correct }) {
  const outcome = correct === null ? "unscored" : correct ? "right" : "wrong";
  const remark = status === "answered" ? grade : status;
  return make("p", {}, chip(outcome, outcome), " ", make("b", {}, model), " ", response, " ", make("small", {}, remark));
}

function details(pair, more) {
  const section = (title, parts) => (parts.length ? [make("h4", {}, title), ...parts] : []);
  const replies = (format) => (more.answers ?? []).filter((answer) => answer.format === format).map(reply);
  const options = more.options?.map((text, i) => make("li", { className: "ABCD"[i] === more.right ? "right" : "" }, text));
  const grades = [chip(`pair: ${pair.grade}`), " ", chip(`summary: ${more.summary_grade}`), " ", chip(pair.qa_id)];
  return make(
    "div",
    { className: "opened" },
    make(
      "div",
      {},
      section("Evidence", (more.sources ?? []).flatMap((source) => highlighted(source, more.evidence))),
      section("Summary", [make("p", {}, more.summary)]),
      section("Grades", [make("p", {}, grades)]),
    ),
    make(
      "div",
      {},
      section("Key fact", [make("p", {}, more.key_fact)]),
      section("Open answers", replies("open")),
      section("Multiple choice", options ? [make("ol", { type: "A" }, options), ...replies("mcq")] : []),
    ),
  );
}

function entry(pair) {
  const edge = make("b", {}, `${pair.x_name} – ${pair.y_name}`);
  const marks = pair.scored && make("span", { className: "marks" }, `${pair.right} of ${pair.scored} answers right`);
  const heading = make(
    "summary",
    {},
    make("div", { className: "edge" }, edge, chip(pair.relation), chip(pair.biomarker_class), marks),
    make("div", { className: "question" }, pair.question),
    make("div", { className: "answer" }, pair.answer),
  );
  const element = make("details", { className: "pair" }, heading);
  const open = async () => {
    const size = Number(byId("list").dataset.blockSize);
    const block = await unpack(`block-${Math.floor(pair.place / size)}`);
    element.append(details(pair, block[pair.place % size]));
  };
  element.addEventListener("toggle", open, { once: true });
  return element;
}

const pairs = await unpack("index");
pairs.forEach((pair, place) => {
  const marks = (pair.marks ?? []).filter((mark) => mark !== null);
  const [scored, right] = [marks.length, marks.filter(Boolean).length];
  const outcome = !scored ? "not scored" : right === scored ? "all right" : right ? "some right" : "all wrong";
  const words = [pair.qa_id, pair.x_name, pair.y_name, pair.question, pair.answer, ...pair.pmids];
  Object.assign(pair, { place, scored, right, outcome, text: words.join(" ").toLowerCase() });
});

const FILTERS = ["relation", "biomarker_class", "outcome"];
let found = [];
let first = 0;

function show(start) {
  first = start;
  const page = found.slice(first, first + PAGE);
  const count = `${whole(first + 1)} to ${whole(first + page.length)} of ${whole(found.length)} pairs`;
  byId("list").replaceChildren(...page.map(entry));
  byId("count").textContent = page.length ? count : "No pairs match.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= found.length;
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const chosen = FILTERS.map((name) => [name, byId(name).value]).filter(([, value]) => value);
  found = pairs.filter(
    (pair) => chosen.every(([name, value]) => pair[name] === value) && words.every((word) => pair.text.includes(word)),
  );
  show(0);
}

for (const name of FILTERS) {
  const values = [...new Set(pairs.map((pair) => pair[name]))].sort();
  byId(name).append(...values.map((value) => new Option(value, value)));
}
for (const name of ["search", ...FILTERS]) byId(name).addEventListener("input", search);
byId("previous").addEventListener("click", () => show(first - PAGE));
byId("next").addEventListener("click", () => show(first + PAGE));
search();
