declare module "mbox-reader" {
  export function mboxReader(
    source: NodeJS.ReadableStream,
  ): AsyncGenerator<{ content: Buffer; headers: Map<string, string[]>; flags: string[]; labels: string[] }>;
}
