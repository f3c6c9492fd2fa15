import { createContext } from "hono/jsx";
import type { Typed } from "./typed.ts";

/** What any component may need to know of the request. */
export interface Scene {
  url: URL;
  hasModel: boolean;
  refused?: Typed;
}

export const SceneContext = createContext<Scene>({ url: new URL("http://localhost"), hasModel: false });
