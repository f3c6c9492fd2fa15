// What the OpenAPI document and the script that reads the routes' types agree on.

/** What a call answers: JSON of a schema, a file of a media type, either, or nothing. */
export interface Answer<Schema> {
  json?: Schema;
  file?: string;
}

/** A route's path as the docs write it: `/skills/{name}`. */
export function pathTemplate(path: string): string {
  return path.replace(/:(\w+)(\{[^}]*\})?/g, "{$1}");
}
