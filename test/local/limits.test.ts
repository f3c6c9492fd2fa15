import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { type Server, signIn, startServer } from "../../bench/server.ts";

const MB = 2 ** 20;
const DISK_MB = 24;
/** Linux lets anyone mount a small disk in a namespace of their own. */
const onSmallDisk = (folder) => [
  ...["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"],
  ...[`mount -t tmpfs -o size=${DISK_MB}m none "$0" && exec "$@"`, folder],
];
const data = mkdtempSync(join(tmpdir(), "whetstone-"));
const [unshare, ...args] = onSmallDisk(data);
const canMount = spawnSync(unshare, [...args, "true"]).status === 0;

let server: Server;
beforeAll(async () => {
  server = await startServer({}, { data, launcher: canMount ? onSmallDisk(data) : [] });
}, 120_000);
afterAll(() => server?.close());

/** Like most HTTP libraries, it sends everything before it reads. */
async function upload(header, body, key = server.key) {
  const socket = connect(Number(new URL(server.url).port), "127.0.0.1").pause();
  const head = `POST /v1/drafts HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${key}\r\n${header}\r\n\r\n`;
  await new Promise((resolve, reject) =>
    socket.on("error", reject).write(head + body, (error) => (error ? reject(error) : resolve())),
  );
  const [answer] = await once(socket.resume(), "data");
  socket.destroy();
  return Number(String(answer).split(" ")[1]);
}

it("answers an upload that it does not read, instead of resetting the connection", async () => {
  const [large, allowed] = [" ".repeat(24 * MB), " ".repeat(8 * MB)];
  expect(await upload(`content-length: ${large.length}`, large)).toBe(413);
  expect(await upload("transfer-encoding: chunked", `${large.length.toString(16)}\r\n${large}\r\n0\r\n\r\n`)).toBe(413);
  expect(await upload(`content-length: ${allowed.length}`, allowed, "wrong")).toBe(401);
});

it.skipIf(!canMount)("names a full disk, fails the health check, and recovers once there is room", async () => {
  const draft = (id) => server.call("POST", "/v1/drafts", { id, skill: "mail", ai_draft: "Hi ".repeat(10_000) });
  const health = async () => (await fetch(`${server.url}/health`)).status;
  const cookie = await signIn(server);
  await draft("before");
  const filler = `/proc/${server.process.pid}/root${data}/filler`;
  expect(() => writeFileSync(filler, Buffer.alloc(DISK_MB * MB))).toThrow("ENOSPC");

  await expect(draft("during")).rejects.toThrow(/507.*disk that holds Whetstone's data is full/);
  expect(await health()).toBe(507);
  const page = await fetch(`${server.url}/keys`, {
    method: "POST",
    headers: { cookie, origin: server.url },
    body: new URLSearchParams({ intent: "create", name: "app" }),
  });
  expect([page.status, await page.text()]).toEqual([507, expect.stringContaining("data is full")]);

  rmSync(filler);
  await draft("after");
  await expect.poll(health, { timeout: 20_000 }).toBe(200);
  expect((await server.call("GET", "/v1/drafts")).items.map(({ id }) => id)).toEqual(["after", "before"]);
});

it.skipIf(spawnSync("prlimit").status !== 0)("exits with the cause when a file reaches the size limit", async () => {
  const { pid } = server.process;
  const workerd = execFileSync("pgrep", ["-P", String(pid), "workerd"], { encoding: "utf8" }).trim();
  execFileSync("prlimit", ["--pid", workerd, "--fsize=1", "--core=0"]);
  const closed = once(server.process, "close");
  await expect(server.call("POST", "/v1/drafts", { skill: "mail", ai_draft: "Hi" })).rejects.toThrow();
  expect((await closed)[0]).toBe(1);
  expect(server.output()).toContain("file size limit");
});
