// The interface that each tab implements, and the common part of the tabs that show a profile.

import { profileControls, profileHeading, profileNotes } from "../controls";
import type { Data, Target } from "../data";
import { add, attach, emptyMessage } from "../dom";
import { profileFindingNote } from "../finding_note";
import { selectProfile, type ProfileSelection } from "../selection";
import type { UrlParams } from "../url_params";

export interface ViewContext {
  /** The element to draw into. It is empty, and in the document. */
  root: HTMLElement;
  data: Data;
  target: Target;
  params: UrlParams;
}

export interface View {
  id: string;
  title: string;
  /** Whether there is data for this tab. If not, the tab is hidden. */
  isAvailable(target: Target, data: Data): boolean;
  draw(context: ViewContext): void;
}

/** A view of one profile, under the controls that choose it. `draw` may add controls of its own. */
export function profileView(
  id: string,
  title: string,
  draw: (context: ViewContext, selection: ProfileSelection, controls: HTMLElement) => void,
): View {
  return {
    id,
    title,
    isAvailable: (target) => target.profiles.length > 0,
    draw(context) {
      const selection = selectProfile(context.data, context.params);
      if (!selection) return;
      const controls = attach(context.root, profileControls(selection));
      add(controls, profileFindingNote(selection, context.params));
      add(context.root, profileHeading(selection), ...profileNotes(selection));
      if (selection.samples.length) draw(context, selection, controls);
      else add(context.root, emptyMessage("This profile has no samples of this type at this time."));
    },
  };
}
