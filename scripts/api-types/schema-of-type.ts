import { type Checker, SymbolFlags, type Type, TypeFlags } from "typescript/sync";

/** The part of JSON Schema that a type can say. */
export interface Schema {
  $ref?: string;
  type?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  prefixItems?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema;
  description?: string;
}

export const REF_PREFIX = "#/components/schemas/";
const ABSENT = TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Never;

/** The members of a union that JSON can carry, or the type itself. */
export function presentMembers(type: Type): Type[] {
  return (type.isUnionType() ? type.getTypes() : [type]).filter(({ flags }) => !(flags & ABSENT));
}

/** Describes types as JSON Schema. Object types that have a name in the source are gathered in `named`. */
export class SchemaReader {
  readonly named = new Map<string, Schema>();
  readonly #names = new Map<number, string>();
  readonly #checker: Checker;

  constructor(checker: Checker) {
    this.#checker = checker;
  }

  /** Undefined where there is no value at all. */
  union(members: Type[]): Schema | undefined {
    const values = members.flatMap((type) => (type.isLiteralType() ? [type.value] : [])).sort();
    const literals = [...Map.groupBy(values, (value) => typeof value)].map(([type, group]) =>
      type === "boolean" && group.length === 2 ? { type } : { type, enum: group },
    );
    const others = members.filter((type) => !type.isLiteralType()).map((type) => this.#single(type));
    const distinct = new Map([...literals, ...others].map((schema) => [JSON.stringify(schema), schema]));
    const anyOf = [...distinct.values()].sort((a, b) => Number(a.type === "null") - Number(b.type === "null"));
    return anyOf.length > 1 ? { anyOf } : anyOf[0];
  }

  #any(type: Type): Schema {
    return this.union(presentMembers(type)) ?? {};
  }

  #single(type: Type): Schema {
    const { flags } = type;
    if (flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (flags & TypeFlags.Null) return { type: "null" };
    if (flags & TypeFlags.StringLike) return { type: "string" };
    if (flags & TypeFlags.NumberLike) return { type: "number" };
    if (flags & TypeFlags.NonPrimitive) return { type: "object" };
    if (type.isTypeReference() && this.#checker.isArrayLikeType(type)) {
      const parts = this.#checker.getTypeArguments(type).map((part) => this.#any(part));
      return { type: "array", ...(type.isTupleType() ? { prefixItems: parts } : { items: parts[0] }) };
    }
    if (type.getCallSignatures().length > 0) throw new Error(`JSON cannot carry ${this.#checker.typeToString(type)}.`);
    const name = this.#nameOf(type);
    return name ? { $ref: REF_PREFIX + name } : this.#object(type);
  }

  #nameOf(type: Type): string | undefined {
    const known = this.#names.get(type.id);
    if (known) return known;
    const symbol = type.getAliasSymbol() ?? (type.isClassOrInterface() ? type.getSymbol() : undefined);
    if (!symbol || type.getAliasTypeArguments().length > 0) return undefined;
    let name = symbol.name;
    for (let count = 2; this.named.has(name); count++) name = `${symbol.name}${count}`;
    this.#names.set(type.id, name);
    // Taken before it is filled, since a type may refer to itself.
    this.named.set(name, {});
    this.named.set(name, this.#object(type));
    return name;
  }

  #object(type: Type): Schema {
    const properties: Record<string, Schema> = {};
    const required: string[] = [];
    for (const property of type.getProperties().toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const value = this.#checker.getTypeOfSymbol(property);
      const members = presentMembers(value);
      const schema = this.union(members);
      if (!schema) continue;
      const description = property.getDocumentationComment(this.#checker).replace(/\s+/g, " ").trim();
      properties[property.name] = { ...schema, ...(description && { description }) };
      const mayBeUndefined = value.isUnionType() && members.length < value.getTypes().length;
      if (!(property.flags & SymbolFlags.Optional) && !mayBeUndefined) required.push(property.name);
    }
    const rest = type.getStringIndexType();
    return {
      type: "object",
      ...(Object.keys(properties).length > 0 && { properties }),
      ...(required.length > 0 && { required }),
      ...(rest && { additionalProperties: this.#any(rest) }),
    };
  }
}
