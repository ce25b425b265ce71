// The heading, and the findings in words.
function showHeading() {
  const { target, pins, memory } = report;
  document.title = `Heap of ${target.name}`;
  byId("title").textContent = target.name;
  byId("subtitle").textContent = target.details;
  byId("partial").hidden = !report.gaps.length;
  byId("gaps").append(...report.gaps.map((gap) => element("li", "", gap)));

  const figure = (title, value, detail) =>
    element("div", "", element("dt", "", title), element("dd", "", value, element("small", "", detail)));
  byId("figures").append(
    figure("Live", size(totals.liveBytes), counted(totals.liveCount, "object")),
    figure("Garbage", size(totals.bytes - totals.liveBytes), counted(totals.count - totals.liveCount, "object")),
    figure("Pinned", size(pins.bytes), counted(pins.count, "object")),
    figure("Resident", size(memory.total), `${percent(memory.managed, memory.total)} managed`));
  byId("footer").textContent = `Written by ${report.pinspect}. ` + (report.strings
    ? "This page holds the contents of some of the program's strings."
    : "This page holds names, sizes and addresses, and none of the contents of strings or arrays.");
}

function addFinding(tone, topic, headline, ...details) {
  const card = element("article", `finding ${tone}`, element("p", "eyebrow", topic), element("h3", "", headline), ...details);
  card.dataset.topic = topic;
  byId("findings").append(card);
}

function pathList(path) {
  const steps = path.steps.map((step) => element("li", step.address ? "name" : "name quiet",
    step.via && element("span", "via", `${step.via} `), step.what,
    step.address && element("span", "quiet", ` ${step.address}`)));
  return element("ol", "path", element("li", "name root", path.root), ...steps);
}

function showSuspects() {
  for (const suspect of report.suspects)
    addFinding("alarm", "Leak suspect", `${size(suspect.retained)} kept alive by ${withoutNamespaces(suspect.class)}`,
      element("p", "", suspect.text), pathList(suspect.path));
  if (!report.suspects.length)
    addFinding("calm", "Leak suspect", "No object or class keeps a tenth of the live heap");
}

function showPins() {
  const { pins, nursery } = report;
  if (!pins.count) return addFinding("calm", "Pins", "Nothing is pinned");
  const isHarmful = nursery.degraded || nursery.unusable + nursery.pinned > nursery.size / 10;
  const effect = nursery.pinned_count
    ? `In the nursery, ${counted(nursery.pinned_count, "pinned object")} (${size(nursery.pinned)}) ` +
      `would leave ${size(nursery.unusable)} of its ${size(nursery.size)} in gaps too small to use.`
    : "None of them is in the nursery.";
  addFinding(isHarmful ? "alarm" : "note", "Pins",
    `${counted(pins.count, "object is", "objects are")} pinned, ${size(pins.bytes)} in all`,
    element("p", "", effect, nursery.degraded && " Allocation is degraded: new objects go straight to the major heap."),
    table([
      { title: "Pinned by", key: "name" }, { title: "Largest", key: "class" },
      { title: "Objects", key: "count", format: number }, { title: "In nursery", key: "young", format: number },
      { title: "Bytes", key: "bytes", format: size },
    ], pins.rows),
    leftOut(pins.left_out, "other owner"));
}

function showFinalizers() {
  const { count, bytes, rows, left_out, frames } = report.finalizers;
  if (!count) return addFinding("calm", "Finalizers", "No object is waiting for its finalizer");
  addFinding("alarm", "Finalizers",
    `${counted(count, "dead object is", "dead objects are")} waiting to be finalized, ${size(bytes)} in all`,
    table([
      { title: "Class", key: "name" }, { title: "Objects", key: "count", format: number },
      { title: "Bytes", key: "bytes", format: size },
    ], rows),
    leftOut(left_out, "other class", "other classes"),
    frames.length > 0 && element("p", "", "The finalizer thread is standing here, innermost frame first:"),
    frames.length > 0 && element("ol", "path", ...frames.map((frame) => element("li", "name", frame))));
}

function showMemory() {
  const { memory } = report;
  const parts = [
    ["var(--accent)", "Managed heap", memory.managed],
    ["var(--calm)", "Collector tables", memory.tables],
    ["var(--heat)", "Stacks", memory.stacks],
    ["var(--quiet)", "Native: code, malloc, mapped files", memory.native],
  ].filter(([, , bytes]) => bytes);
  const bar = element("div", "stack", ...parts.map(([colour, , bytes]) => {
    const part = swatch(colour);
    part.style.flex = `${bytes} 0 2px`;
    return part;
  }));
  const isManaged = memory.managed >= memory.native;
  addFinding("note", "Memory",
    `Of ${size(memory.total)} resident, ${size(memory.managed)} is managed and ${size(memory.native)} is native`,
    element("p", "", isManaged
      ? "The collector's heap is the larger part, so growth is likely to show in the sections below."
      : "Native memory is the larger part. If that is what grows, no managed object below need be the cause."),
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
showSuspects();
showPins();
showFinalizers();
showMemory();
showStrings();
