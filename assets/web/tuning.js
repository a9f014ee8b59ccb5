// The only script that reaches into BokehJS, all of it for speed. A name that has moved throws, and fails the tests.
{
  const replace = (module, owner, name, definition) => {
    const {prototype} = Bokeh.require(module)[owner]
    if (!(name in prototype)) throw new Error(`BokehJS has no ${owner}.${name}`)
    Object.defineProperty(prototype, name, {configurable: true, ...definition})
  }

  // For every colour, width and label of every paint, Bokeh asks the DOM whether CSS overrides it. None here does.
  replace("core/visuals/visual", "VisualProperties", "_get_css_value", {value: () => ""})
  replace("models/plots/plot_canvas", "PlotView", "base_font_size", {get: () => 13})

  // Each element that changes size lays out the whole page. Opening a tab changes dozens, and once is enough.
  let due = null
  replace("models/layouts/layout_dom", "LayoutDOMView", "_after_resize", {
    value() {
      due ??= setTimeout(() => ((due = null), Bokeh.index.roots.forEach((root) => root.compute_layout?.())))
    },
  })
}
