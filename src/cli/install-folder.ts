import * as path from "node:path";

/** The command runs from `dist/cli.js`. */
export const INSTALL_FOLDER = path.join(__dirname, "..");
