// Helpers for declaring response schemas as OpenAPI components.

import { z } from "zod";

/** An object schema that the OpenAPI document lists once, under `id`. */
export function component<Shape extends z.ZodRawShape>(
  id: string,
  description: string,
  shape: Shape,
): z.ZodObject<Shape> {
  return z.object(shape).meta({ id, description });
}

/** The component for one page of a list. It is named after the item: a page of `Match` is a `MatchPage`. */
export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next_cursor: z.ZodNullable<z.ZodString> }> {
  return component(`${item.meta()?.id}Page`, "One page of a list.", {
    items: z.array(item),
    next_cursor: z.string().nullable().describe("Send it as `cursor` to get the next page. Null on the last page."),
  });
}

/**
 * A nullable field whose value is an OpenAPI component. With `.nullable()`, the OpenAPI generator would make the
 * component itself nullable.
 */
export function orNull<Schema extends z.ZodType>(schema: Schema): z.ZodUnion<readonly [Schema, z.ZodNull]> {
  return z.union([schema, z.null()]);
}

export const dateTime = z.iso.datetime();
export const strings = z.array(z.string());
/** A field that is always present and whose shape is not part of the API contract. */
export const anyJson = z.unknown().nonoptional();
