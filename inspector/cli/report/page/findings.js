// The heading, and the findings in words.
function showHeading() {
  const { target, pins, memory, finalizers } = report;
  document.title = `Heap of ${target.name}`;
  byId("title").textContent = target.name;
  byId("subtitle").textContent = target.details;
  byId("command-line").textContent = target.command_line ?? "";
  byId("partial").hidden = !report.gaps.length;
  byId("gaps").append(...report.gaps.map((gap) => element("li", "", gap)));

  const figure = (title, value, detail) =>
    element("div", "", element("dt", "", title), element("dd", "", value, element("small", "", detail)));
  byId("figures").append(
    figure("Live", size(totals.liveBytes), counted(totals.liveCount, "object") +
      (finalizers.retained ? `; ${size(finalizers.retained)} of it only waits for finalizers` : "")),
    figure("Garbage", size(totals.bytes - totals.liveBytes), counted(totals.count - totals.liveCount, "object")),
    ...(report.nursery.size ? [figure("Pinned", size(pins.bytes), counted(pins.count, "object"))] : []),
    figure("Resident", size(memory.total), `${percent(memory.managed, memory.total)} managed`));
  byId("footer").textContent = `Written by ${report.pinspect}. ` + (report.strings
    ? "This page holds the contents of some of the program's strings."
    : "This page holds names, sizes and addresses, and none of the contents of strings or arrays.");
}

function addCard(section, tone, topic, headline, ...details) {
  const card = element("article", `finding ${tone}`, element("p", "eyebrow", topic), element("h3", "", ...abridged(headline)), ...details);
  card.dataset.topic = topic;
  byId(section).append(card);
  return card;
}

const paragraph = (sentences) => element("p", "", ...abridged(sentences.join(" ")));
const addFact = (...parts) => addCard("facts", ...parts);

// What supports a finding of this kind goes into its card, and is otherwise a fact of its own.
function addEvidence(kind, topic, headline, ...details) {
  const next = document.querySelector(`#verdicts [data-kind="${kind}"] .next`);
  if (!next) return addFact("note", topic, headline, ...details);
  const evidence = element("div", "", element("h4", "", headline), ...details);
  evidence.dataset.topic = topic;
  next.before(evidence);
}

function pathList(path) {
  const steps = path.steps.map((step) => element("li", step.what.startsWith("... ") ? "name quiet" : "name",
    step.via && element("span", "via", `${step.via} `), ...abridged(step.what),
    step.address && element("span", "quiet", ` ${step.address}`)));
  return element("ol", "path", element("li", "name root", ...abridged(path.root)), ...steps);
}

const stackList = (stack) => element("ol", "path frames", element("li", "name root", ...abridged(stack.title)),
  ...stack.lines.map((line) => element("li", line.startsWith("...") ? "name quiet" : "name", ...abridged(line))));

function addFinding(section, tone, finding) {
  addCard(section, tone, finding.title, finding.headline, paragraph(finding.sentences),
    ...finding.paths.map(pathList), ...finding.stacks.map(stackList), leftOut(finding.more_stacks, "more stack"),
    element("p", "quiet next", "Whoever can run pinspect sees more with ", nameSpan(finding.next), ".")).dataset.kind = finding.kind;
}

function showFindings() {
  const { findings, notes, examined, unchecked } = report.diagnosis;
  for (const finding of findings.rows) addFinding("verdicts", "alarm", finding);
  if (!findings.rows.length && !findings.left_out)
    addCard("verdicts", "calm", "No findings", `Nothing was found${report.gaps.length ? " in what could be read" : ""}`,
      element("p", "", `It was examined for ${examined}. A slow leak does not show in one look.`));
  byId("verdicts").append(leftOut(findings.left_out, "lesser finding") || "",
    ...unchecked.map((text) => element("p", "quiet", `It could not be examined for ${text}.`)));
  for (const note of notes.rows) addFinding("facts", "note", note);
  byId("facts").append(leftOut(notes.left_out, "lesser note") || "");
}

function showSuspects() {
  for (const suspect of report.suspects)
    addFact("note", "Leak suspect", `${size(suspect.retained)} kept alive by ${briefName(suspect.class)}`,
      element("p", "quiet", "This is a large share of the live heap, but too little to be called a leak from one look."),
      paragraph(suspect.sentences), ...suspect.paths.map(pathList));
}

function showAssemblies() {
  const { bytes, rows, left_out } = report.assemblies;
  if (rows.length < 2) return;
  addFact("note", "Assemblies", `Of the program's assemblies, ${rows[0].name} holds the most: ${size(rows[0].bytes)}`,
    element("p", "quiet", "Each live object counts once, for the assembly whose fields hold it. Size alone is no sign of a leak."),
    table([
      { title: "Assembly", key: "name" }, { title: "Objects", key: "count", format: number },
      { title: "Retained", key: "bytes", format: size },
      { title: "Share", key: "bytes", format: (part) => percent(part, bytes) },
    ], rows),
    leftOut(left_out, "other assembly", "other assemblies"));
}

function showPins() {
  const { pins, nursery } = report;
  if (!nursery.size) return;
  if (!pins.count) return addFact("calm", "Pins", "Nothing is pinned");
  const effect = nursery.pinned_count
    ? `In the nursery, ${counted(nursery.pinned_count, "pinned object")} (${size(nursery.pinned)}) ` +
      `would leave ${size(nursery.unusable)} of its ${size(nursery.size)} in gaps too small to use.`
    : "None of them is in the nursery.";
  addEvidence("pins", "Pins",
    `${counted(pins.count, "object is", "objects are")} pinned, ${size(pins.bytes)} in all`,
    element("p", "", effect, nursery.degraded && " Allocation is degraded: new objects go straight to the major heap."),
    table([
      { title: "Pinned by", key: "name" }, { title: "Largest", key: "class" },
      { title: "Objects", key: "count", format: number }, { title: "In nursery", key: "young", format: number },
      { title: "Bytes", key: "bytes", format: size },
    ], pins.rows),
    sum(pins.rows, (row) => row.count) > pins.count &&
      element("p", "quiet", "The rows overlap: an object that several owners pin is counted under each."),
    leftOut(pins.left_out, "other owner"));
}

function showFinalizers() {
  const { count, retained, rows, left_out, stack } = report.finalizers;
  if (!count) return addFact("calm", "Finalizers", "No object is waiting for its finalizer");
  addEvidence("blocked-finalizer", "Finalizers",
    `${counted(count, "dead object is", "dead objects are")} waiting to be finalized, and ${count === 1 ? "keeps" : "keep"} ${size(retained)} alive`,
    element("p", "", "This page counts them as live, not as garbage, since nothing frees them until their finalizers have run."),
    table([
      { title: "Class", key: "name" }, { title: "Objects", key: "count", format: number },
      { title: "Own bytes", key: "bytes", format: size },
    ], rows),
    leftOut(left_out, "other class", "other classes"),
    stack && stackList(stack));
}

function showMemory() {
  const { memory } = report;
  const parts = [
    ["var(--accent)", "Managed heap, resident", memory.managed],
    ["var(--calm)", "Collector tables", memory.tables],
    ["var(--heat)", "Stacks", memory.stacks],
    ["var(--line)", "Mapped files", memory.files],
    ["var(--quiet)", `Native: ${memory.hasEngine ? "the Unity engine, " : ""}compiled code, malloc${memory.mixesFiles ? ", mapped files" : ""}`, memory.native],
  ].filter(([, , bytes]) => bytes);
  const bar = element("div", "stack", ...parts.map(([colour, , bytes]) => {
    const part = swatch(colour);
    part.style.flex = `${bytes} 0 2px`;
    return part;
  }));
  const isManaged = memory.managed >= memory.native;
  addEvidence("native", "Memory",
    `Of ${size(memory.total)} resident, ${size(memory.managed)} is managed and ${size(memory.native)} is native` +
      (memory.mixesFiles ? " or mapped files" : ""),
    element("p", "", isManaged
      ? "The collector's heap is the larger of the two, so growth is likely to show in the sections below."
      : "Native memory is the larger of the two. If that is what grows, no managed object below need be the cause."),
    element("p", "quiet", totals.bytes > memory.managed
      ? `The objects' sizes come to more, ${size(totals.bytes)}, because pages that were never written or are swapped out are not resident.`
      : `The objects, garbage included, take ${size(totals.bytes)} of the managed part. The rest is free room that the collector keeps.`),
    bar, element("ul", "legend", ...legendItems(parts.map(([colour, label, bytes]) => [colour, `${label} ${size(bytes)}`]))));
}

function showStrings() {
  if (!report.strings) return;
  byId("strings").hidden = byId("strings-link").hidden = false;
  byId("strings").append(table([
    { title: "Text", key: "text" }, { title: "Copies", key: "count", format: number },
    { title: "Bytes", key: "bytes", format: size },
  ], report.strings));
}

showHeading();
showFindings();
showSuspects();
showAssemblies();
showPins();
showFinalizers();
showMemory();
showStrings();
