/**
 * Puts each text, unchanged, between tags of its own name, for a model's prompt. Where any of the texts spells out
 * a tag, that tag gets a number, so no text can close its own block or pass for another.
 */
export function fenceAll(texts: Record<string, string>): string {
  const whole = Object.values(texts).join("\n").toLowerCase();
  return Object.entries(texts)
    .map(([name, text]) => {
      const taken = new Set(
        Array.from(whole.matchAll(new RegExp(`<\\s{0,9}/?\\s{0,9}(${name}(?:-\\d+)?)`, "g")), (m) => m[1]),
      );
      let tag = name;
      for (let number = 2; taken.has(tag); number++) tag = `${name}-${number}`;
      return `<${tag}>\n${text}\n</${tag}>`;
    })
    .join("\n");
}

/** The same without the texts that are empty. */
export function fenceFilled(texts: Record<string, string>): string {
  return fenceAll(Object.fromEntries(Object.entries(texts).filter(([, text]) => text !== "")));
}
