// The Worker is compiled without Node's types. This declares the part of `node:crypto` that the Worker uses, which
// workerd provides.
declare module "node:crypto" {
  interface Hash {
    update(text: string): Hash;
    digest(encoding: "hex"): string;
    digest(): { toString(encoding: "hex", start: number, end: number): string };
  }
  export function createHash(algorithm: "sha256"): Hash;
}
