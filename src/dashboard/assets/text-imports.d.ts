// Types for the assets that are imported `with { type: "text" }`. The build script and wrangler both use esbuild, which
// turns each such import into a string.

declare module "*.css" {
  const content: string;
  export default content;
}

declare module "*.svg" {
  const content: string;
  export default content;
}

declare module "*/script.js" {
  const content: string;
  export default content;
}

declare module "*/unsaved.js" {
  const content: string;
  export default content;
}

declare module "*/queue.js" {
  const content: string;
  export default content;
}

declare module "*/copy.js" {
  const content: string;
  export default content;
}

declare module "*/search.js" {
  const content: string;
  export default content;
}
