// Class names cut short enough to read, and still told apart.
const DOTTED_NAME = /[\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}_][\p{L}\p{N}_]*)*/gu;
const LONG_NAME = 60, MAX_KEPT_PARTS = 8;

// For each dotted name in any class's name, the shortest ending that no other has.
const shortByFull = (() => {
  const classes = [...report.classes.rows.map(([name]) => name), ...report.treemap.tiles.map(([, name]) => report.treemap.names[name])];
  const dotted = new Set(classes.flatMap((name) => name.match(DOTTED_NAME) ?? []));
  const endings = (name) => {
    const parts = name.split(".");
    return parts.slice(-MAX_KEPT_PARTS).map((_, index) => parts.slice(-index - 1).join("."));
  };
  const uses = new Map();
  for (const name of dotted)
    for (const ending of endings(name)) uses.set(ending, (uses.get(ending) ?? 0) + 1);
  return new Map([...dotted].map((name) => [name, endings(name).find((ending) => uses.get(ending) === 1) ?? name]));
})();

const shortName = (name) => name.replace(DOTTED_NAME, (dotted) => shortByFull.get(dotted) ?? dotted);

// A generic name that is still long loses its innermost arguments, a level at a time.
function briefName(name) {
  let brief = shortName(name);
  for (let depth = 4; depth > 0 && brief.length > LONG_NAME; depth--) {
    let level = 0;
    brief = [...brief].map((character) => {
      if (character === "<") return ++level === depth ? "<\u2026" : level < depth ? "<" : "";
      if (character === ">") return level-- <= depth ? ">" : "";
      return level < depth ? character : "";
    }).join("");
  }
  return brief;
}

// The index after the ">" that closes the "<" at `start`, or 0.
function endOfArguments(text, start) {
  for (let at = start, level = 0; at < text.length; at++) {
    if (text[at] === "<") level++;
    if (text[at] === ">" && !--level) return at + 1;
  }
  return 0;
}

// Nodes for a text in which each long generic name is a button that spells it out.
function abridged(text) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(DOTTED_NAME)) {
    const after = match.index + match[0].length;
    const end = match.index >= done && text[after] === "<" ? endOfArguments(text, after) : 0;
    if (end - match.index <= LONG_NAME) continue;
    const full = text.slice(match.index, end), button = element("button", "abridged", briefName(full));
    button.title = full;
    button.onclick = () => button.replaceWith(full);
    nodes.push(text.slice(done, match.index), button);
    done = end;
  }
  return [...nodes, text.slice(done)];
}
