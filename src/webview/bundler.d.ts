declare module "*.css";

/** The bundled source of a worker, as text. esbuild.js makes it. */
declare module "worker:*" {
  const source: string;
  export default source;
}
