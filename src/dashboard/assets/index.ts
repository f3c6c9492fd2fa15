// The stylesheet, script and icon that the dashboard serves to browsers.

/// <reference path="./text-imports.d.ts" />
import { seededRandom } from "../../lib/stats/random.ts";
import base from "./base.css" with { type: "text" };
import blocks from "./blocks.css" with { type: "text" };
import charts from "./charts.css" with { type: "text" };
import copy from "./copy.js" with { type: "text" };
import forms from "./forms.css" with { type: "text" };
import icon from "./icon.svg" with { type: "text" };
import lists from "./lists.css" with { type: "text" };
import queue from "./queue.js" with { type: "text" };
import script from "./script.js" with { type: "text" };
import search from "./search.js" with { type: "text" };
import status from "./status.css" with { type: "text" };
import text from "./text.css" with { type: "text" };
import unsaved from "./unsaved.js" with { type: "text" };

interface Asset {
  path: string;
  /** Includes a hash of the content, so that browsers can cache the file indefinitely. */
  href: string;
  /** The MIME type. */
  type: string;
  content: string;
}

function createAsset(name: string, type: string, content: string): Asset {
  // Web Crypto's digests are asynchronous, so a PRNG seeded with the content serves as a synchronous hash function.
  const hash = seededRandom(content)().toString(36).slice(2);
  return { path: `/assets/${name}`, href: `/assets/${name}?v=${hash}`, type, content };
}

export const assets = {
  styles: createAsset("styles.css", "text/css", [base, blocks, lists, status, forms, text, charts].join("\n")),
  // The scripts are concatenated into one module, so they share a scope and can call each other's functions.
  script: createAsset("script.js", "text/javascript", [unsaved, queue, copy, search, script].join("\n")),
  icon: createAsset("icon.svg", "image/svg+xml", icon),
};
