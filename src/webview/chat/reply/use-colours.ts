import { useLayoutEffect, useRef, useState } from "preact/hooks";
import workerSource from "worker:./highlight-worker";
import type { Piece } from "./highlight";

const MAX_REMEMBERED = 200;
/** A grammar's patterns can get stuck on odd text. */
const GIVE_UP_MS = 10_000;

interface Job {
  code: string;
  language: string;
}

/** There are no pieces for code that stays plain. */
export type Coloured = Job & { pieces: Piece[] };

/** One job for each block, by the function that takes its result. A block that leaves the page takes its job along. */
const waiting = new Map<(coloured: Coloured) => void, Job>();
/** So that a block that scrolls back into view has its colours from the start. */
const remembered = new Map<string, Coloured>();
const keyOf = ({ code, language }: Job): string => `${language} ${code}`;
let workerUrl: string | undefined;
let worker: Worker | undefined;
let isWorking = false;

function colour(job: Job): Promise<Piece[]> {
  // A view's own files are of another origin, from which no worker may start.
  workerUrl ??= URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" }));
  const running = (worker ??= new Worker(workerUrl));
  return new Promise((resolve) => {
    const timer = setTimeout(giveUp, GIVE_UP_MS);
    function finish(pieces: Piece[]): void {
      clearTimeout(timer);
      resolve(pieces);
    }
    function giveUp(): void {
      running.terminate();
      worker = undefined;
      finish([]);
    }
    running.onmessage = ({ data }: MessageEvent<Piece[]>) => finish(data);
    running.onerror = giveUp;
    running.postMessage(job);
  });
}

async function work(): Promise<void> {
  if (isWorking) return;
  isWorking = true;
  for (const [deliver, job] of waiting) {
    waiting.delete(deliver);
    deliver({ ...job, pieces: await colour(job) });
  }
  isWorking = false;
}

/**
 * The colours for `code` or, until they come, for an earlier start of it. They are worked out on another thread, as
 * a long block takes several frames.
 */
export function useColours(code: string, language: string): Coloured | undefined {
  const [latest, setLatest] = useState(() => remembered.get(keyOf({ code, language })));
  useLayoutEffect(() => {
    if (!code || !language || (latest?.code === code && latest.language === language)) return undefined;
    waiting.set(setLatest, { code, language });
    void work();
    return () => void waiting.delete(setLatest);
  }, [code, language]);
  const last = useRef(latest);
  last.current = latest;
  useLayoutEffect(() => () => last.current && remember(last.current), []);
  return latest?.pieces.length && latest.language === language && code.startsWith(latest.code)
    ? latest
    : undefined;
}

function remember(coloured: Coloured): void {
  remembered.delete(keyOf(coloured));
  remembered.set(keyOf(coloured), coloured);
  const [oldest = ""] = remembered.keys();
  if (remembered.size > MAX_REMEMBERED) remembered.delete(oldest);
}
