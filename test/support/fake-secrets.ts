import { createHash, generateKeyPairSync } from "node:crypto";

/** Made at run time, so that the repository holds nothing that looks like a live key. */
export function noise(length, seed = "") {
  const bytes = createHash("shake256", { outputLength: 2 * length + 8 })
    .update(seed + length)
    .digest("base64");
  return bytes.replace(/\W/g, "").slice(0, length);
}

export const fakeToken = (seed = "") => `ghp_${noise(36, seed)}`;
export const PASSWORD = `s3${noise(10)}`;
export const urlWith = (password, host = "db.internal") =>
  ["postgres://app", `${password}@${host}/shop`].join(":");

export function pem(kind, width = 64, length = 400, header = "") {
  const lines = noise(length, kind).match(new RegExp(`.{1,${width}}`, "g"));
  return `-----BEGIN ${kind}-----\n${header}${lines.join("\n")}\n-----END ${kind}-----\n`;
}

export const SSH_KEY = pem("OPENSSH PRIVATE KEY", 70);
export const realKey = (type, options, encoding) =>
  generateKeyPairSync(type, options).privateKey.export({ format: "pem", ...encoding });
export const bodyOf = (key) => key.split("\n").filter((line) => /^[\w+/=]+$/.test(line));
