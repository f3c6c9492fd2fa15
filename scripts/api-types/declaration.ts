import { REF_PREFIX, type Schema } from "./schema-of-type.ts";

/** A schema as the text of a TypeScript type. */
export function declarationOf(schema: Schema): string {
  if (schema.$ref) return schema.$ref.slice(REF_PREFIX.length);
  if (schema.anyOf) return schema.anyOf.map(declarationOf).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(declarationOf).join(", ")}]`;
  if (schema.items) return `(${declarationOf(schema.items)})[]`;
  if (schema.type !== "object") return schema.type ?? "unknown";

  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => {
    const comment = field.description ? `\n/** ${field.description} */\n` : "";
    return `${comment}${JSON.stringify(name)}${schema.required?.includes(name) ? "" : "?"}: ${declarationOf(field)};`;
  });
  const parts = [
    ...(fields.length > 0 ? [`{ ${fields.join(" ")} }`] : []),
    ...(schema.additionalProperties ? [`Record<string, ${declarationOf(schema.additionalProperties)}>`] : []),
  ];
  return parts.join(" & ") || "object";
}
