// The package has no type declarations. These cover the parts that flame_graph.ts uses.
declare module "d3-flame-graph" {
  interface Chart<Datum> {
    (selection: unknown): void;
    width(pixels: number): this;
    height(pixels: number): this;
    cellHeight(pixels: number): this;
    inverted(rootOnTop: boolean): this;
    transitionDuration(milliseconds: number): this;
    getName(name: (node: { data: Datum }) => string): this;
    getValue(value: (datum: Datum) => number): this;
    label(label: () => string): this;
    color(colour: () => null): this;
  }
  export default function flamegraph<Datum>(): Chart<Datum>;
}
