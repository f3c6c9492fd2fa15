export const DEFAULT_FOLDER = ".whetstone/data";
export const EXAMPLE_FOLDER = ".whetstone/example";
export const DEFAULT_PORT = 8787;
export const SERVE_URL = `http://127.0.0.1:${DEFAULT_PORT}`;
