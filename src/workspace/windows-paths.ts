import { tmpdir } from "node:os";
import { win32 } from "node:path";

/** Whether a shell of this name sees Windows' files as one Unix tree, as Git's bash does. */
export function hasUnixPaths(shell: string, platform = process.platform): boolean {
  return platform === "win32" && /^(ba|z)?sh$/.test(shell);
}

/** `/c/Users` is `C:\Users`. Any other path is returned as it is. */
export function withDriveLetter(given: string): string {
  const [, letter, rest = ""] = /^\/([a-z])(?:\/(.*))?$/is.exec(given) ?? [];
  return letter ? `${letter.toUpperCase()}:\\${rest.replaceAll("/", "\\")}` : given;
}

/** The folder that Git's bash calls `folder`. Nothing for one such as `/usr`, which only it can place. */
export function fromUnixFolder(folder: string, temporary = tmpdir()): string | undefined {
  if (/^\/tmp(\/|$)/.test(folder)) return win32.join(temporary, folder.slice("/tmp".length));
  const named = withDriveLetter(folder.replace(/^\/cygdrive(?=\/)/, ""));
  return /^([a-z]:|\/\/)/i.test(named) ? win32.normalize(named) : undefined;
}

/** Whether Git's bash, in `cwd`, may take `given` for another file than Windows does. */
export function differsInUnixTree(cwd: string, given: string): boolean {
  if (/^([\\/]|[a-z]:(?![\\/]))/i.test(given)) return true;
  // Windows stops at the top of a drive, where the Unix tree goes on up to the other drives.
  const { root } = win32.parse(win32.resolve(cwd, given));
  const below = win32.isAbsolute(given) ? [given.slice(root.length)] : [cwd.slice(root.length), given];
  return /^\.\.(\\|$)/.test(win32.join(".", ...below));
}

/**
 * Windows resolves a mapped drive to its share, which cmd and npm refuse as a working folder. This puts the
 * letter of `given` back, if `real` is still on that drive.
 */
export function onSameDrive(given: string, real: string, resolve: (file: string) => string): string {
  const drive = /^[a-z]:/i.exec(given)?.[0].toUpperCase();
  if (!drive || !real.startsWith("\\\\")) return real;
  const below = win32.relative(resolve(`${drive}\\`), real);
  return /^\.\.(\\|$)/.test(below) || win32.isAbsolute(below) ? real : `${drive}\\${below}`;
}
