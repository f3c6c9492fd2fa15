// The buttons under a Telegram message that lists proposals, which let a reviewer approve or reject several at once.
// Telegram sends all of a message's buttons back with every press, so the selection is stored only in the buttons.

import { fingerprint } from "../../lib/text/hash.ts";
import type { Button, Keyboard } from "../../platform/notify/outbox.ts";

const ITEMS_PER_ROW = 5;

export interface ListItem {
  /** The item's number in the message's text, which stays the same when other items are decided. */
  number: number;
  id: string;
  isSelected: boolean;
}

/** The items that the list's Approve and Reject buttons apply to: the selected ones, or all if none is selected. */
export function selectedOrAllItems(items: ListItem[]): ListItem[] {
  const selected = items.filter(({ isSelected }) => isSelected);
  return selected.length > 0 ? selected : items;
}

/**
 * A hash of the selection. The Approve and Reject buttons carry it, so that they never apply to a selection that the
 * person did not see.
 */
export function selectionHash(items: ListItem[]): string {
  return fingerprint(
    selectedOrAllItems(items)
      .map(({ id }) => id)
      .join(),
  );
}

export function selectionButtons(items: ListItem[]): Button[][] {
  if (items.length === 0) return [];
  // A button sets a state instead of toggling it, so a repeated press changes nothing.
  const checkboxes = items.map(({ number, id, isSelected }) => ({
    text: `${isSelected ? "☑" : "☐"} ${number}`,
    action: isSelected ? "unselect" : "select",
    target: `${number}:${id}`,
  }));
  const selectedCount = items.filter(({ isSelected }) => isSelected).length;
  const [selectionLabel, target] = [selectedCount > 0 ? `${selectedCount} selected` : "all", selectionHash(items)];
  return [
    ...Map.groupBy(checkboxes, (_, index) => Math.floor(index / ITEMS_PER_ROW)).values(),
    [
      { text: `Approve ${selectionLabel}`, action: "approve_list", target },
      { text: `Reject ${selectionLabel}`, action: "reject_list", target },
    ],
  ];
}

export function parseListItems(keyboard: Keyboard): ListItem[] {
  return keyboard.flat().flatMap(({ callback_data }) => {
    const [, action, number, id] = /^(select|unselect):(\d+):(.+)$/.exec(callback_data) ?? [];
    // A button's action is what pressing it would do, so a selected item has the action `unselect`.
    return id ? { number: Number(number), id, isSelected: action === "unselect" } : [];
  });
}
