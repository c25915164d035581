import type { Cost, MeterReading } from "../../context/meter";

export interface ToModelBar {
  type: "modelBar";
  /** Missing until a model is set up. */
  choice?: { model: string; server: string; effort?: string };
  /** The mode's name. Missing while the settings cannot be read. */
  approval?: string;
}

export interface ToMeter extends MeterReading {
  type: "meter";
  limit?: {
    dollars: number;
    /** Of the current allowance. */
    used: Cost;
    /** The model in use, if its price is unknown. */
    unpriced?: string;
  };
}

export interface FromModelParts {
  type: "watchModel" | "pickModel" | "pickApprovalMode" | "setPrice" | "setSpendLimit";
}
