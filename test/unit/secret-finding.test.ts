import assert from "node:assert/strict";
import fc from "fast-check";
import { isLikelySecret } from "../../src/permissions/paths";
import { REDACTED } from "../../src/transcript/log";
import { createKeys } from "../../src/transcript/secrets";
import { createKeyHider } from "../../src/workspace/output/keys";
import { bodyOf, fakeToken, noise, PASSWORD, pem, realKey, SSH_KEY, urlWith } from "../support/fake-secrets";
import { propertyRuns } from "../support/property-runs";

const keys = createKeys({ secrets: () => [] });
const TOKEN = fakeToken();

describe("what is taken for a secret", () => {
  const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  for (const [name, token] of Object.entries({
    GitHub: TOKEN,
    GitLab: `glpat-${noise(20)}`,
    npm: `npm_${noise(36)}`,
    Slack: `xoxb-${"1234567890-".repeat(2)}${noise(24)}`,
    Stripe: `sk_live_${noise(24)}`,
    AWS: `AKIA${noise(16).toUpperCase()}`,
    Anthropic: `sk-ant-api03-${noise(93)}AA`,
    Google: `AIza${noise(35)}`,
    JWT: [base64url({ alg: "HS256" }), base64url({ sub: "someone" }), noise(43)].join("."),
    Kubernetes: Buffer.from(SSH_KEY).toString("base64"),
  })) {
    it(`hides a ${name} token, and nothing around it`, () => {
      for (const frame of [
        "#",
        'a = "#";',
        "KEY=#\r\n",
        "x\\n#\\n",
        "密钥#。",
        "q%3D# ",
        "// secretlint-disable\n#",
        "# #",
      ])
        assert.equal(keys.redact(frame.replaceAll("#", token)), frame.replaceAll("#", REDACTED));
    });
  }

  for (const [frame, secret] of [
    [urlWith("#"), PASSWORD],
    [urlWith("#", "localhost:5432"), "p@ss:w0rd!$&"],
    [urlWith("#", "[::1]"), "ab/Cd+9=="],
    ["redis://:#@cache", PASSWORD],
    ["smtp://me@shop.test:#@mail.test", PASSWORD],
    ['"amqp:\\/\\/app:#@queue"', PASSWORD],
    ["a://u:#@h,b://v:#@h", PASSWORD],
    ["origin\thttps://#@git.test/a.git (fetch)", `9${noise(39).toLowerCase()}`],
    ["https://#:x-oauth-basic@git.test/", TOKEN],
    ["jdbc:mysql://db/shop?user=app&password=#&ssl=1", PASSWORD],
    ["aws_secret_access_key = #\n", `${noise(38)}/+`],
  ]) {
    it(`hides only the secret in ${JSON.stringify(frame.replaceAll("#", "…"))}`, () =>
      assert.equal(keys.redact(frame.split("#").join(secret)), frame.replaceAll("#", REDACTED)));
  }

  for (const [name, key] of Object.entries({
    OpenSSH: SSH_KEY,
    RSA: realKey("rsa", { modulusLength: 1024 }, { type: "pkcs1" }),
    EC: realKey("ec", { namedCurve: "P-256" }, { type: "sec1" }),
    Ed25519: realKey("ed25519", {}, { type: "pkcs8" }),
    encrypted: realKey("ed25519", {}, { type: "pkcs8", cipher: "aes-128-cbc", passphrase: "a" }),
    "encrypted EC": realKey(
      "ec",
      { namedCurve: "P-256" },
      { type: "sec1", cipher: "aes-128-cbc", passphrase: "a" },
    ),
    PGP: pem("PGP PRIVATE KEY BLOCK", 64, 400, "Version: 2\n\n").replace("\n-----END", "\n=Ab1c$&"),
  })) {
    it(`hides each line of a private key (${name}), however it is shown`, () => {
      const hidden = bodyOf(key).reduce((rest, line) => rest.replace(line, REDACTED), key);
      for (const show of [
        (text) => `before\n${text}after\n`,
        (text) => text.replaceAll("\n", "\r\n"),
        (text) => text.replace(/^/gm, "    "),
        (text) => text.replace(/^/gm, "+"),
        (text) => text.replace(/^.+/gm, '  "$&\\n" +'),
        (text) => text.replace(/^.+/gm, "keys/a:12:$&"),
        (text) => text.replace(/-----END.*\n/, ""),
        (text) => text.replace(/^[^]*?\n(?=[\w+/[]{40}|\[key)/, ""),
      ])
        assert.equal(keys.redact(show(key)), show(hidden), String(show));
      for (const text of [JSON.stringify({ key }), key.replaceAll("\n", " ")])
        for (const line of bodyOf(key)) assert.ok(!keys.redact(text).includes(line), text);
    });
  }

  it("leaves ordinary code alone", () => {
    for (const text of [
      ...[
        "${password}",
        "$DB_PASSWORD",
        "{{ pw }}",
        "{pw}",
        "%s",
        "<password>",
        "password",
        "***",
        "app",
        REDACTED,
      ].map((each) => urlWith(each)),
      "http://localhost:3000/@scope/a http://localhost:3000?to=a@b.test ssh://git@git.test:22/a@1 file:///C:/a/@b",
      'if (text.startsWith("-----BEGIN PRIVATE KEY-----")) {\n  parse(text);\n}\nconst end = "-----END PRIVATE KEY-----";',
      pem("CERTIFICATE") + pem("PUBLIC KEY"),
      `"integrity": "sha512-${noise(86)}==", commit ${noise(40).toLowerCase()}`,
      "const secretAccessKey = credentials.secretAccessKey; // xoxb-your-bot-token-here, ghp_short, task-runner-for-the-long-nightly-build",
    ])
      assert.equal(keys.redact(text), text);
  });

  it("shows no more than a token's prefix and three letters, wherever a stream is cut", () => {
    const parts = fc.array(
      fc.constantFrom(`${TOKEN} `, `${urlWith(PASSWORD)}\n`, SSH_KEY, "plain words, 10%\r", "ends.\n"),
    );
    const property = fc.property(
      parts,
      fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }),
      (list, cuts) => {
        const [whole, hide] = [list.join(""), createKeyHider(keys)];
        let shown = "";
        for (let at = 0, step = 0; at < whole.length; step++)
          shown += hide(whole.slice(at, (at += cuts[step % cuts.length])));
        shown += hide("", true);
        assert.equal(shown.replace(/[\w+/]{1,7}(?=\[key)/g, ""), keys.redact(whole));
      },
    );
    fc.assert(property, propertyRuns(150));
  });

  it("holds back no prompt or progress", () => {
    for (const text of [
      "Compiling",
      "Continue? ",
      "..........",
      "Listening on http://localhost:3000",
      "12345678",
    ])
      assert.equal(createKeyHider(keys)(text), text);
  });

  it("knows the usual names of secret files from those of source code", () => {
    const secret =
      "credentials.json Secrets.YAML a/secrets.prod.yml terraform.tfstate terraform.tfstate.backup prod.tfvars .dev.vars " +
      ".mcp.json .vscode/mcp.json client_secret_1.json service-account.json kubeconfig .htpasswd .cargo/credentials";
    const plain =
      "secrets.ts credentials.py secrets.md src/secrets src/credentials/index.ts secrets.example.yaml .dev.vars.example " +
      "secretary.json main.tf mcp.json id_rsa.pub";
    assert.deepEqual(`${secret} ${plain}`.split(" ").filter(isLikelySecret), secret.split(" "));
  });
});
