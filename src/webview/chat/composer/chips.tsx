import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { Icon, IconButton } from "../../parts/icon";
import { post } from "../host";
import { nameOf } from "./content";
import { Thumbnail } from "./images";
import type { Chip } from "./protocol";
import "./chips.css";

export const ICONS: Record<Chip["kind"], string> = {
  file: "file",
  folder: "folder",
  selection: "list-selection",
  problems: "warning",
  image: "file-media",
};

export function Chips({ chips, onRemove }: { chips: Chip[]; onRemove?: (id: string) => void }): VNode | null {
  if (chips.length === 0) return null;
  return (
    <ul class="chips" aria-label={t("Attachments")}>
      {chips.map((chip) => (
        <li key={chip.id} class="chip" title={chip.path && visible(chip.path)}>
          {chip.hasImage ? <Thumbnail id={chip.id} /> : <Icon name={ICONS[chip.kind]} />}
          <Name chip={chip} />
          {chip.isCut && (
            <span class="chip-cut" title={t("It did not fit, so the model got only its start.")}>
              {t("cut")}
            </span>
          )}
          {onRemove && (
            <IconButton
              icon="close"
              // The message "Remove {0}" is that of deleting a file, which a translation may word more strongly.
              label={`${t("Remove")} ${nameOf(chip)}`}
              title={t("Remove")}
              onClick={() => onRemove(chip.id)}
            />
          )}
        </li>
      ))}
    </ul>
  );
}

function Name({ chip }: { chip: Chip }): VNode {
  const { kind, path, lines } = chip;
  const name = <span class="clip">{nameOf(chip)}</span>;
  if (path === undefined || kind === "folder" || kind === "problems") return name;
  return (
    <button
      class="chip-name"
      onClick={() => post({ type: "openFile", path, line: lines?.[0], lastLine: lines?.[1] })}
    >
      {name}
    </button>
  );
}
