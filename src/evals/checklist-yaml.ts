// Writes a checklist as YAML, keeping the comments of the text that it replaces.

import { Document, isCollection, isMap, isNode, isScalar, isSeq, type Node, parseDocument, visit } from "yaml";
import { type Checklist, readChecklist } from "./checklist.ts";
import { ParseError } from "./parsing.ts";

/** Maps the new id of each renamed check to its former id. */
export type FormerIds = Map<string, string>;

/**
 * `oldYaml` is the text that is being replaced. If it already describes the same checklist, it is returned
 * unchanged. Default values are omitted, as a person would omit them, unless `oldYaml` spells them out. A comment is
 * dropped only if the check that it belongs to was removed.
 */
export function checklistYaml(checklist: Checklist, oldYaml?: string | null, formerIds: FormerIds = new Map()): string {
  if (oldYaml && parsesToChecklist(oldYaml, checklist)) return oldYaml;
  const oldDocument = parseDocument(oldYaml ?? "");
  const oldItems = oldDocument.get("items", true);
  const oldChecks = isSeq(oldItems) ? oldItems.items.filter(isMap) : [];
  const { items, scoring, ...metadata } = checklist;
  const matchingOldChecks = items.map(({ id }) =>
    oldChecks.find((node) => String(node.get("id")).trim().normalize() === (formerIds.get(id) ?? id)),
  );
  const itemsToWrite = items.map(({ weight, guard, ...item }, index) => ({
    ...item,
    ...((weight !== 1 || matchingOldChecks[index]?.get("weight") === weight) && { weight }),
    ...((guard || matchingOldChecks[index]?.get("guard") === guard) && { guard }),
  }));
  const document = new Document(
    { ...metadata, items: itemsToWrite, ...(oldDocument.has("scoring") && { scoring }) },
    { aliasDuplicateObjects: false },
  );

  // The parser attaches the comment above the first check to the list, but that comment must move with the check.
  if (isSeq(oldItems) && oldChecks[0]) {
    oldChecks[0].commentBefore = joinComments([oldItems.commentBefore, oldChecks[0].commentBefore]);
    oldItems.commentBefore = null;
  }
  const unplacedComments = copyComments(oldDocument.contents, document.contents, oldItems);
  document.commentBefore = joinComments([oldDocument.commentBefore, ...unplacedComments]);
  document.comment = oldDocument.comment;
  matchingOldChecks.forEach((oldNode, index) => {
    const check = document.getIn(["items", index], true) as Node;
    const unplacedComments = copyComments(oldNode, check);
    check.commentBefore = joinComments([check.commentBefore, ...unplacedComments]);
    if (index === 0) check.spaceBefore = false;
  });
  return document.toString({ lineWidth: 0 });
}

function parsesToChecklist(text: string, checklist: Checklist): boolean {
  try {
    return JSON.stringify(readChecklist(text)) === JSON.stringify(readChecklist(checklist));
  } catch (error) {
    if (error instanceof ParseError) return false;
    throw error;
  }
}

function joinComments(comments: (string | null | undefined)[]): string | null {
  return comments.filter(Boolean).join("\n") || null;
}

/** Every comment on a node and inside it. */
function commentsIn(node: unknown): string[] {
  const comments: string[] = [];
  if (!isNode(node)) return comments;
  visit(node, {
    Node: (_key, { commentBefore, comment }) => {
      comments.push(...[commentBefore, comment].flatMap((text) => text || []));
    },
  });
  return comments;
}

const nodeText = (node: unknown): string => String(isScalar(node) ? node.value : node);

/**
 * Copies comments recursively, matching keys and list entries by their text. The entries of `skippedList` are left for
 * the caller to match. Returns the comments of the nodes that have no counterpart in `to`.
 */
function copyComments(from: unknown, to: unknown, skippedList?: unknown): string[] {
  if (!isNode(from) || !isNode(to)) return commentsIn(from);
  // The old YAML may say `contains: refund`, which the new YAML writes as a list with one entry.
  if (isScalar(from) && isSeq(to)) {
    return copyComments(from, to.items.find((item) => nodeText(item) === nodeText(from)) ?? to.items[0]);
  }
  Object.assign(to, { commentBefore: from.commentBefore, comment: from.comment, spaceBefore: from.spaceBefore });
  if (isCollection(from) && isCollection(to)) to.flow = from.flow;
  if (isMap(from)) {
    return from.items.flatMap(({ key, value }) => {
      const pair = isMap(to) ? to.items.find((item) => nodeText(item.key) === nodeText(key)) : undefined;
      return [...copyComments(key, pair?.key), ...copyComments(value, pair?.value, skippedList)];
    });
  }
  if (!isSeq(from) || from === skippedList) return [];
  return from.items.flatMap((entry) =>
    copyComments(entry, isSeq(to) ? to.items.find((item) => nodeText(item) === nodeText(entry)) : undefined),
  );
}
