import { BlockList, isIP } from "node:net";

const THIS_MACHINE = blockListOf(["0.0.0.0/8", "127.0.0.0/8", "::/127"]);
const PRIVATE_V4 = blockListOf([
  ...["0.0.0.0/8", "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"],
  ...["100.64.0.0/10", "169.254.0.0/16", "192.0.0.0/24", "198.18.0.0/15", "224.0.0.0/3"],
  // Azure's host agent, which looks public.
  "168.63.129.16/32",
]);
const PUBLIC_V6 = blockListOf(["2000::/3"]);
/** Teredo and 6to4 lead to an IPv4 address of any kind. */
const TUNNELS = blockListOf(["2001::/32", "2002::/16"]);
/** How a network without IPv4 writes an IPv4 address. */
const NAT64 = /^64:ff9b::(\w{1,4}):(\w{1,4})$/;
const LOCALHOST = /(^|\.)localhost\.*$/;
/** Names that public DNS does not give out. A proxy may know them where this machine does not. */
const LOCAL_NAME = /^[^.]+\.*$|\.(localhost|local|localdomain|internal|lan|home\.arpa)\.*$/;

/** A URL's host as a socket takes it. The parser has already turned decimal, octal and hex addresses into dotted ones. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

/** Whether an address is private, or a name is known to be without a lookup. */
export function isPrivateHost(host: string): boolean {
  if (!isIP(host)) return LOCAL_NAME.test(host);
  if (isIP(host) === 4) return PRIVATE_V4.check(host);
  const [, ...halves] = NAT64.exec(host) ?? [];
  if (halves.length > 0) return PRIVATE_V4.check(`::ffff:${halves.join(":")}`, "ipv6");
  return !PUBLIC_V6.check(host, "ipv6") || TUNNELS.check(host, "ipv6");
}

export function isThisMachine(host: string): boolean {
  return isIP(host) ? THIS_MACHINE.check(host, familyOf(host)) : LOCALHOST.test(host);
}

function blockListOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = "", bits] of ranges.map((range) => range.split("/")))
    list.addSubnet(address, Number(bits), familyOf(address));
  return list;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
