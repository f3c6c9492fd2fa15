// esbuild, which both the build script and wrangler use, imports a file as a string under `with { type: "text" }`.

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
