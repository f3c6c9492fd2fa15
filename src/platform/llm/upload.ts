/** The runtime reads a few chunks ahead while it connects, and the rest only once it can send them. */
const CHUNKS = 16;

/**
 * A `fetch` for a text body that reports when the whole body has been taken. The runtime throws the same error for a
 * connection that was refused and one that was lost, and only the second can be billed.
 */
export function trackUpload(onSent: () => void): typeof fetch {
  return async (url, init) => {
    const bytes = new TextEncoder().encode(init?.body as string);
    const size = Math.ceil(bytes.length / CHUNKS);
    let offset = 0;
    const source: UnderlyingSource<Uint8Array> = {
      expectedLength: bytes.length,
      pull(controller) {
        controller.enqueue(bytes.slice(offset, offset + size));
        offset += size;
        if (offset < bytes.length) return;
        controller.close();
        onSent();
      },
    };
    const body = new ReadableStream(source, { highWaterMark: 0 });
    const response = await fetch(url, { ...init, body, redirect: "manual" });
    if (response.status < 300 || response.status >= 400) return response;
    // A streamed body cannot follow a redirect.
    await response.body?.cancel();
    onSent();
    return fetch(url, init);
  };
}
