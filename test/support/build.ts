// Vitest's global set-up for the tests that start the real server or command line. They all use this one build.
import { build } from "../../bench/server.ts";

export default build;
