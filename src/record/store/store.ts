import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "../../text/counts";
import { sha256 } from "../../text/hash";
import { lockTranscript, TranscriptBusyError } from "../../transcript/lock";
import { chunksOf, LARGEST_CHUNK } from "./chunks";
import { describePack, PACK_ENDING, type Pack, type Row, unpack, writePack } from "./packs";

/**
 * Copies of files, each content once, by its SHA-256. Any number of processes may add to it at once. Only a sweep
 * removes anything: so a writer adds a content, writes down that it needs it, and then calls `sync`. If that gives
 * a new stamp, a sweep may have missed the note, and the writer looks again whether the content is there.
 */
export interface Store {
  folder: string;
  has(hash: string): boolean;
  /** Returns the hash. The content is on the disk after `flush`. */
  add(bytes: Buffer): string;
  /** Takes over a large content whose chunks are added by themselves. */
  addChunked(hash: string, chunks: string[]): void;
  /** Settles when little is waiting to be written. Someone who adds much must wait for this now and then. */
  hasRoom(): Promise<unknown>;
  /** Rejects if what was still unwritten cannot be written. */
  flush(): Promise<void>;
  /** Returns nothing if it is not there, or damaged. */
  read(hash: string): Promise<Buffer | undefined>;
  /** Waits out a sweep, and learns what it left. Returns a stamp that changes whenever a content may have been lost. */
  sync(): Promise<string>;
  size(): { bytes: number; packs: number };
}

const PACK_BYTES = 1024 * 1024;
const PACK_ROWS = 4096;
const WRITES_AT_ONCE = 3;
const PACKS_CACHED = 8;
const LOCK_POLL_MS = 20;

export const packsIn = (store: string): string => join(store, "packs");
export const chatsIn = (store: string): string => join(store, "chats");
const stampIn = (store: string): string => join(store, "swept");

/** Runs `action` while no other process sweeps. */
export async function holdingStore<Result>(
  store: string,
  action: () => Result | Promise<Result>,
): Promise<Result> {
  for (const folder of [packsIn(store), chatsIn(store)]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  let unlock: (() => void) | undefined;
  while (!unlock) {
    try {
      unlock = lockTranscript(stampIn(store));
    } catch (error) {
      if (!(error instanceof TranscriptBusyError)) throw error;
      await sleep(LOCK_POLL_MS);
    }
  }
  try {
    return await action();
  } finally {
    unlock();
  }
}

/** The caller holds the store. */
export function renewStamp(store: string): string {
  const stamp = randomUUID();
  writeFileSync(stampIn(store), stamp, { mode: 0o600 });
  return stamp;
}

function readStamp(store: string): string | undefined {
  try {
    return readFileSync(stampIn(store), "utf8") || undefined;
  } catch {
    return undefined;
  }
}

export function listPacks(store: string): string[] {
  return readdirSync(packsIn(store)).filter((name) => name.endsWith(PACK_ENDING));
}

/** It knows of no content until the first `sync`. */
export function openStore(folder: string): Store {
  /** The pack that holds each content, or the chunks that make it up. */
  const places = new Map<string, string | string[]>();
  const packBytes = new Map<string, number>();
  const unwritten = new Map<string, Buffer | string[]>();
  const unpacked = new Map<string, Promise<Map<string, Buffer>>>();
  const writing = new Set<Promise<void>>();
  /** Used again and again: a first record would otherwise leave tens of megabytes to be collected. */
  const spareBodies: Buffer[] = [];
  let next: { rows: Row[]; body: Buffer; bytes: number } | undefined;
  const failures: Error[] = [];
  let stamp: string | undefined;

  function learn({ name, rows, bytesOnDisk }: Pack): void {
    packBytes.set(name, bytesOnDisk);
    for (const [hash, held] of rows) places.set(hash, typeof held === "number" ? name : held);
  }

  function learnNewPacks(): void {
    for (const name of listPacks(folder)) {
      const pack = packBytes.has(name) ? undefined : describePack(packsIn(folder), name);
      if (pack) learn(pack);
    }
  }

  function seal(): void {
    if (!next) return;
    const { rows, body, bytes } = next;
    next = undefined;
    const written = writePack(packsIn(folder), rows, body.subarray(0, bytes))
      .then(learn, (error: Error) => void failures.push(error))
      .finally(() => {
        for (const [hash] of rows) unwritten.delete(hash);
        writing.delete(written);
        if (spareBodies.length < WRITES_AT_ONCE) spareBodies.push(body);
      });
    writing.add(written);
  }

  function queue(hash: string, held: Buffer | string[]): void {
    next ??= {
      rows: [],
      body: spareBodies.pop() ?? Buffer.allocUnsafe(PACK_BYTES + LARGEST_CHUNK),
      bytes: 0,
    };
    next.rows.push([hash, Array.isArray(held) ? held : held.length]);
    if (Array.isArray(held)) unwritten.set(hash, held);
    else
      unwritten.set(hash, next.body.subarray(next.bytes, (next.bytes += held.copy(next.body, next.bytes))));
    if (next.bytes >= PACK_BYTES || next.rows.length >= PACK_ROWS) seal();
  }

  function has(hash: string): boolean {
    const place = unwritten.get(hash) ?? places.get(hash);
    return Array.isArray(place) ? place.every(has) : place !== undefined;
  }

  function add(bytes: Buffer): string {
    const hash = sha256(bytes);
    if (has(hash)) return hash;
    const chunks = chunksOf(bytes);
    queue(hash, chunks.length === 1 ? bytes : chunks.map(add));
    return hash;
  }

  async function readKnown(hash: string): Promise<Buffer | undefined> {
    const place = unwritten.get(hash) ?? places.get(hash);
    if (typeof place === "string") return readFromPack(place, hash);
    if (!Array.isArray(place)) return place && Buffer.from(place);
    const chunks: Buffer[] = [];
    for (const chunk of place) chunks.push((await readKnown(chunk)) ?? Buffer.of());
    const whole = Buffer.concat(chunks);
    return sha256(whole) === hash ? whole : undefined;
  }

  async function readFromPack(name: string, hash: string): Promise<Buffer | undefined> {
    const contents = unpacked.get(name) ?? unpack(packsIn(folder), name);
    unpacked.delete(name);
    unpacked.set(name, contents);
    if (unpacked.size > PACKS_CACHED) unpacked.delete(unpacked.keys().next().value ?? "");
    const bytes = (await contents.catch(() => undefined))?.get(hash);
    if (bytes && sha256(bytes) === hash) return bytes;
    // Forgetting it lets the same content be added again.
    places.delete(hash);
    packBytes.delete(name);
    unpacked.delete(name);
    return undefined;
  }

  async function sync(): Promise<string> {
    if (stamp === undefined || stamp !== readStamp(folder))
      await holdingStore(folder, () => {
        for (const known of [places, packBytes, unpacked]) known.clear();
        learnNewPacks();
        stamp = readStamp(folder) ?? renewStamp(folder);
      });
    return `${stamp} ${failures.length}`;
  }

  return {
    folder,
    has,
    add,
    sync,
    addChunked: queue,
    size: () => ({ bytes: sum(packBytes.values(), (bytes) => bytes), packs: packBytes.size }),

    async hasRoom() {
      while (writing.size >= WRITES_AT_ONCE) await Promise.race(writing);
    },

    async flush() {
      const { length } = failures;
      seal();
      await Promise.all(writing);
      const failure = failures[length];
      if (failure) throw failure;
    },

    async read(hash) {
      await sync();
      if (!has(hash)) learnNewPacks();
      return readKnown(hash);
    },
  };
}
