import { seededRandom } from "../../lib/stats/random.ts";
import { script } from "./script.ts";
import { base } from "./styles/base.ts";
import { blocks } from "./styles/blocks.ts";
import { charts } from "./styles/charts.ts";
import { forms } from "./styles/forms.ts";
import { texts } from "./styles/texts.ts";

interface Asset {
  path: string;
  /** Changes with the text, so a browser may keep the file for good. */
  href: string;
  type: string;
  text: string;
}

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f766e"/><path d="M6 19.5 25 6.5c0 6-4 10.5-9 13z" fill="#fff"/><rect x="6" y="21.5" width="20" height="4" rx="1.5" fill="#8fdcd0"/></svg>`;

function asset(name: string, type: string, text: string): Asset {
  const stamp = seededRandom(text)().toString(36).slice(2);
  return { path: `/assets/${name}`, href: `/assets/${name}?v=${stamp}`, type, text };
}

export const assets = {
  styles: asset("styles.css", "text/css", [base, blocks, forms, texts, charts].join("")),
  script: asset("script.js", "text/javascript", script),
  icon: asset("icon.svg", "image/svg+xml", icon),
};
