import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { post, useMessage } from "../host";

const THUMBNAIL_WIDTH = 128;

/** A row is drawn anew each time that it scrolls into view. */
const thumbnails = new Map<string, ImageBitmap>();

/** Drawn on a canvas, so that the page's policy can go on forbidding every image load. */
export function Thumbnail({ id }: { id: string }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  function draw(bitmap: ImageBitmap): void {
    thumbnails.set(id, bitmap);
    if (!canvas.current) return;
    Object.assign(canvas.current, { width: bitmap.width, height: bitmap.height });
    canvas.current.getContext("2d")?.drawImage(bitmap, 0, 0);
  }
  useMessage("imageData", (image) => {
    if (image.id !== id) return;
    const binary = atob(image.data);
    const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
    // One that this browser cannot decode keeps its blank square.
    createImageBitmap(new Blob([bytes]), { resizeWidth: THUMBNAIL_WIDTH, resizeQuality: "medium" }).then(
      draw,
      () => undefined,
    );
  });
  useEffect(() => {
    const known = thumbnails.get(id);
    if (known) draw(known);
    else post({ type: "needImage", id });
  }, [id]);
  return <canvas ref={canvas} aria-hidden="true" />;
}

/** An office program puts a picture of the copied text beside the text, and then the text is what is meant. */
export function filesIn({ clipboardData: data }: ClipboardEvent): File[] {
  const isText = data?.types.includes("text/html") && data.getData("text/plain") !== "";
  return data && !isText ? [...data.files] : [];
}

/** Of a file past the limit, only as much is read as shows that it is. */
export function attachImage(file: File, maxBytes: number): Promise<void> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => {
      const url = typeof reader.result === "string" ? reader.result : "";
      resolve(post({ type: "attachImage", data: url.slice(url.indexOf(",") + 1) }));
    };
    reader.readAsDataURL(file.slice(0, maxBytes + 1));
  });
}
