import { useEffect, useReducer } from "preact/hooks";
import type { FromAudit } from "../audit/protocol";
import type { FromInspector } from "../inspector/protocol";
import { editor, useHostMessages } from "./host";
import type { FromPanel, Overview, Sources, ToPanel, TurnBrief } from "./panel-protocol";

export function post(message: FromPanel | FromInspector | FromAudit): void {
  editor.postMessage(message);
}

interface State<Detail> {
  overview?: Overview;
  briefs: TurnBrief[];
  /** Missing while the panel follows the newest turn. */
  picked?: number;
  detail?: Detail;
  sources?: Sources;
}

export interface Panel<Detail> extends State<Detail> {
  turn?: number;
  select: (turn?: number) => void;
}

function reduce<Detail>(state: State<Detail>, message: ToPanel<Detail>): State<Detail> {
  switch (message.type) {
    case "overview": {
      const { overview, from, briefs } = message;
      const kept = overview.id === state.overview?.id ? state : { picked: state.picked };
      return { ...kept, overview, briefs: [...state.briefs.slice(0, from), ...briefs] };
    }
    case "select":
      return { ...state, picked: message.turn };
    case "detail":
      return { ...state, detail: message.detail };
    case "sources":
      return { ...state, sources: message.sources };
    default:
      return state;
  }
}

/** What both panels share: a timeline, a chosen turn, and that turn's details, fetched one at a time. */
export function usePanel<Detail, Own>(onOwnMessage: (message: Own) => void): Panel<Detail> {
  const [state, dispatch] = useReducer(reduce<Detail>, { briefs: [] });
  useHostMessages((message: ToPanel<Detail> & Own) => {
    dispatch(message);
    onOwnMessage(message);
  });
  const { briefs, picked, overview } = state;
  const turn = briefs.some((brief) => brief.turn === picked) ? picked : briefs.at(-1)?.turn;
  useEffect(() => {
    if (turn !== undefined) post({ type: "show", turn });
  }, [turn, overview]);
  return { ...state, turn, select: (next) => dispatch({ type: "select", turn: next }) };
}
