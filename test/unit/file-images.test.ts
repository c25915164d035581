import assert from "node:assert/strict";
import { startAgent } from "../support/agent";
import { calls, read } from "../support/model-server";
import { cleanUp } from "../support/scratch";
import { answer } from "../support/tool-answer";

// Black, and 3 by 2 pixels.
const SAMPLES = [
  ["png", "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAIAAAASFvFNAAAAC0lEQVR4nGNgwAQAABQAAX3+Hu4AAAAASUVORK5CYII="],
  [
    "jpeg",
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAACAAMBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAACP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AP7//2Q==",
  ],
  ["gif", "R0lGODdhAwACAIEAAAAAAAAAAAAAAAAAACwAAAAAAwACAAAIBgABCBwYEAA7"],
  ["webp", "UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoDAAIAAUAmJaQAA3AA/v02aAA="],
  ["webp", "UklGRhoAAABXRUJQVlA4TA4AAAAvAkAAAAcQEf0PRET/Aw=="],
  [
    "webp",
    "UklGRkYAAABXRUJQVlA4WAoAAAAQAAAAAgAAAQAAQUxQSAcAAAAAAAAAAAAAAFZQOCAYAAAAMAEAnQEqAwACAAFAJiWkAANwAP79NmgA",
  ],
];
const WIDE =
  "iVBORw0KGgoAAAANSUhEUgAAH0EAAAABAQAAAACU2s6JAAAAEUlEQVR4nGNgGAWjYBQMfwAAA+oAAYPNSU8AAAAASUVORK5CYII=";

const bytesOf = (base64) => Buffer.from(base64, "base64");
const png = bytesOf(SAMPLES[0][1]);
const padded = (length) => Buffer.concat([png], length);
const imagesSent = (agent) =>
  agent.server.requests
    .at(-1)
    .body.messages.flatMap(({ content }) => content.flatMap((block) => block.content ?? []))
    .flatMap(({ source }) => source ?? []);

describe("read_file on images and other binary files", () => {
  afterEach(cleanUp);

  it("sends an image as what its bytes say, and never one that is cut short", async () => {
    const files = SAMPLES.flatMap(([, data], index) => [
      [`${index}.txt`, bytesOf(data)],
      [`${index}.cut`, bytesOf(data).subarray(0, -3)],
    ]);
    const agent = await startAgent({ files: Object.fromEntries(files) });
    await agent.task([calls(...files.map(([name]) => read(name))), "Done."]);
    assert.deepEqual(
      imagesSent(agent),
      SAMPLES.map(([format, data]) => ({ type: "base64", media_type: `image/${format}`, data })),
    );
    agent.results().forEach((result, index) => assert.match(result, index % 2 ? /damaged/ : /3x2 pixels/));
  });

  for (const [name, content, expected, profile] of [
    ["an image for a model that sees none", png, /PNG image of 3x2 .* cannot see images/, { images: false }],
    ["an image that is too wide", bytesOf(WIDE), /8001x1 .* limits are 8000 pixels/],
    ["an image of too many bytes", padded(7_500_001), /limits are .* 7500000 bytes/],
    ["an image with a changed byte", Buffer.from(png).fill(1, 44, 45), /damaged PNG/],
    ["a PDF", Buffer.from("%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "latin1"), /binary file of 15 bytes/],
    ["an archive", "PK\x03\x04\0\0", /binary file of 6 bytes/],
    ["text that only begins like an image", "GIF89a is a format.", /^1\tGIF89a is a format.$/],
  ]) {
    it(`answers in text for ${name}`, async () => {
      const agent = await startAgent({ files: { "a.png": content }, settings: { profile } });
      assert.match(await answer(agent, "read_file", { path: "a.png" }), expected);
      assert.deepEqual(imagesSent(agent), []);
    });
  }

  for (const [name, content, fitting, cause] of [
    ["20 images", png, 20, /already has 20 images/],
    ["20 MB", padded(5_100_000), 2, /make the request too large/],
  ]) {
    it(`stops at ${name} in a chat, also within one reply`, async () => {
      const agent = await startAgent({ files: { a: content } });
      const paths = Array.from({ length: fitting }, (_, index) => `${"./".repeat(index + 1)}a`);
      await agent.task([read("a"), calls(...paths.map(read)), "Done."]);
      assert.equal(imagesSent(agent).length, fitting);
      assert.equal(agent.results().filter((result) => cause.test(result)).length, 1);
    });
  }
});
