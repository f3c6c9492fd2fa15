// With js-yaml, because the `yaml` package keeps a syntax tree of many times a large file's size.
import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  nullCoreTag,
  parseEvents,
} from "js-yaml";

/** Every value but null stays text, so that an id of 007 or a final of "no" is kept as written. */
const schema = FAILSAFE_SCHEMA.withTags(nullCoreTag);

/** The items of a list, or of one under `drafts`, each with the offset at which it starts. */
export function yamlItems(source: string): { value: unknown; offset: number }[] {
  const { events, documents } = parse(source);
  const [document, ...others] = documents.filter((one) => one !== null);
  if (others.length > 0) throw new Error('It holds several YAML documents. Remove the "---" lines between them.');
  const list = Array.isArray(document) ? document : Object(document).drafts;
  if (!Array.isArray(list)) throw new Error("Expected a list of drafts.");
  const offsets = itemOffsets(source, events, list === document);
  return list.map((value, index) => ({ value, offset: offsets[index] ?? 0 }));
}

function parse(source: string): { events: Event[]; documents: unknown[] } {
  try {
    const events = parseEvents(source, {});
    return { events, documents: constructFromEvents(events, { source, schema }) };
  } catch (error) {
    throw new Error(`It is not valid YAML: ${(error as Error).message.split("\n")[0]}`);
  }
}

function itemOffsets(source: string, events: Event[], isRoot: boolean): number[] {
  const offsets: number[] = [];
  let [depth, isInList] = [0, isRoot];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) {
      depth -= 1;
      continue;
    }
    if (!isRoot && depth === 2 && event.type === EVENT_ID.SCALAR) isInList = getScalarValue(source, event) === "drafts";
    if (isInList && depth === (isRoot ? 2 : 3) && event.type !== EVENT_ID.DOCUMENT) {
      offsets.push("start" in event ? event.start : "valueStart" in event ? event.valueStart : event.anchorStart);
    }
    if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS) depth += 1;
  }
  return offsets;
}
