// Writes a checklist as YAML, keeping the comments of the text that it replaces.

import { Document, isCollection, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { type Checklist, readChecklist } from "./checklist.ts";
import { ParseError } from "./parsing.ts";

/** Omits default values, as a person would. If `before` already says the same, it is returned unchanged. */
export function checklistYaml(checklist: Checklist, before?: string | null): string {
  const { items, scoring: _, ...head } = checklist;
  const withoutDefaults = items.map(({ weight, guard, ...item }) => ({
    ...item,
    ...(weight !== 1 && { weight }),
    ...(guard && { guard }),
  }));
  const document = new Document({ ...head, items: withoutDefaults });
  if (before) {
    if (describes(before, checklist)) return before;
    const old = parseDocument(before);
    Object.assign(document, { commentBefore: old.commentBefore, comment: old.comment });
    copyComments(old.contents, document.contents);
  }
  return document.toString({ lineWidth: 0 });
}

function describes(text: string, checklist: Checklist): boolean {
  try {
    return JSON.stringify(readChecklist(text)) === JSON.stringify(readChecklist(checklist));
  } catch (error) {
    if (error instanceof ParseError) return false;
    throw error;
  }
}

/** Identifies a list entry or a key across the old and new documents: by an item's id, or else by its value. */
function identityOf(node: unknown): string {
  return String(isMap(node) ? node.get("id") : isScalar(node) ? node.value : node);
}

function copyComments(from: unknown, to: unknown): void {
  if (!isNode(from) || !isNode(to)) return;
  Object.assign(to, { commentBefore: from.commentBefore, comment: from.comment, spaceBefore: from.spaceBefore });
  if (isCollection(from) && isCollection(to)) to.flow = from.flow;
  if (isMap(from) && isMap(to)) {
    for (const { key, value } of to.items) {
      const old = from.items.find((pair) => identityOf(pair.key) === identityOf(key));
      copyComments(old?.key, key);
      copyComments(old?.value, value);
    }
  } else if (isSeq(from) && isSeq(to)) {
    for (const item of to.items) {
      copyComments(
        from.items.find((old) => identityOf(old) === identityOf(item)),
        item,
      );
    }
  }
}
