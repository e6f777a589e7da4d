import { choose } from "../choice";
import type { Choice } from "../choice";
import { profileControls, profileHeading, profileNotes } from "../controls";
import type { Data, Target } from "../data";
import { add, attach, empty } from "../dom";
import { profileFindingNote } from "../finding_note";
import type { Place } from "../place";

export interface Scene {
  /** Empty, and in the page. */
  root: HTMLElement;
  data: Data;
  target: Target;
  place: Place;
}

export interface View {
  id: string;
  title: string;
  /** Whether the target has anything for it. */
  offered(target: Target, data: Data): boolean;
  draw(scene: Scene): void;
}

/** A view of one profile, under the controls that choose it. `draw` may add controls of its own. */
export function profileView(
  id: string,
  title: string,
  draw: (scene: Scene, choice: Choice, controls: HTMLElement) => void,
): View {
  return {
    id,
    title,
    offered: (target) => target.profiles.length > 0,
    draw(scene) {
      const choice = choose(scene.data, scene.place);
      if (!choice) return;
      const controls = attach(scene.root, profileControls(choice));
      add(controls, profileFindingNote(choice, scene.place));
      add(scene.root, profileHeading(choice), ...profileNotes(choice));
      if (choice.traces.length) draw(scene, choice, controls);
      else add(scene.root, empty("This profile has no samples of this type at this time."));
    },
  };
}
