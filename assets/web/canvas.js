// The browser's half of explorer/live/canvas.py and feed.py: unpack layers, keep the axes equal, and report gestures.

const PATIENCE_MS = 400 // how long to wait for an answer before sending the next position anyway

export default ({plot, wire, label}) => {
  const view = Bokeh.index.find_one(plot)
  if (view == null || !plot.inner_width || !plot.inner_height) return
  wire.feed ??= new Feed(wire)
  view.rangelab ??= new Canvas(view, wire.feed, label)
  view.rangelab.resize()
}

class Feed {
  constructor(wire) {
    this.wire = wire
    this.sources = new Map(wire.sources instanceof Map ? wire.sources : Object.entries(wire.sources))
    this.sent = this.answered = this.packet = 0
    this.held = null // the handle under the pointer: the server's copy of it is older than ours
    wire.properties.down.change.connect(() => this.receive())
    this.receive()
    this.post({kind: "listening", packet: this.packet})
  }

  receive() {
    const buffer = this.wire.down
    if (buffer == null) return
    const length = new DataView(buffer).getUint32(0, true)
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)))
    const numbers = new Float64Array(buffer, 4 + length)
    let used = 0
    const take = (count) => numbers.subarray(used, (used += count))
    const shaped = (shape) => {
      const flat = take(shape.reduce((a, b) => a * b))
      return shape.length == 1 ? flat : Bokeh.require("core/util/ndarray").ndarray(flat, {dtype: "float64", shape})
    }
    this.packet = header.number
    this.answered = header.answers
    if (this.held?.released <= this.answered) this.held = null
    if (this.waiting) this.post(this.waiting)

    for (const [layer, columns] of Object.entries(header.layers)) {
      const source = this.sources.get(layer)
      const data = Object.keys(columns).length ? {} : Object.fromEntries(source.columns().map((key) => [key, []]))
      for (const [key, column] of Object.entries(columns)) {
        data[key] = column.values ?? column.shapes?.map(shaped) ?? take(column.length)
      }
      if (this.held?.layer == layer && data.x.length > this.held.index) {
        data.x[this.held.index] = this.held.x
        data.y[this.held.index] = this.held.y
      }
      source.setv({data}, {check_eq: false})
    }
  }

  post(gesture) {
    clearTimeout(this.timer)
    this.waiting = null
    this.wire.up = {...gesture, number: ++this.sent}
    this.postedAt = performance.now()
  }

  // One position is in flight at a time, so a slow server lowers the frame rate instead of building up lag.
  offer(gesture) {
    const patience = this.postedAt + PATIENCE_MS - performance.now()
    if (this.answered >= this.sent || patience <= 0) return this.post(gesture)
    clearTimeout(this.timer)
    this.waiting = gesture
    this.timer = setTimeout(() => this.post(gesture), patience)
  }
}

class Canvas {
  constructor(view, feed, label) {
    Object.assign(this, {view, feed, plot: view.model, element: view.canvas_view.events_el, fitted: true})
    const {element} = this
    element.style.touchAction = "none"
    element.tabIndex = 0
    element.role = "application"
    element.ariaLabel = `${label}. Space picks a point, the arrow keys move it, + and - zoom.`
    for (const event of ["pointerdown", "pointermove", "pointerup", "pointercancel", "keydown"]) {
      element.addEventListener(event, (e) => this[event](e))
    }
    element.addEventListener("dblclick", () => this.fit())
    element.addEventListener("wheel", () => (this.fitted = false), {passive: true})
    element.addEventListener("blur", () => (this.focus(null), (element.style.outline = "")))
    this.own("box").properties.data.change.connect(() => this.fit())
  }

  own(layer) {
    return this.feed.sources.get(`${this.plot.id}-${layer}`)
  }

  // The view

  show(x, y, pixel) {
    const [width, height] = [(pixel * this.plot.inner_width) / 2, (pixel * this.plot.inner_height) / 2]
    this.plot.x_range.setv({start: x - width, end: x + width})
    this.plot.y_range.setv({start: y - height, end: y + height})
  }

  get centre() {
    return [this.plot.x_range, this.plot.y_range].map((range) => (range.start + range.end) / 2)
  }

  get pixel() {
    return (this.plot.x_range.end - this.plot.x_range.start) / this.plot.inner_width
  }

  fit() {
    const {x, y} = this.own("box").data
    if (!x?.length) return
    this.fitted = true
    const named = this.own("input").data.handles?.[0].length // a handle's name stands above it
    const headroom = named ? Math.min(1.4 * parseFloat(getComputedStyle(document.documentElement).fontSize), this.plot.inner_height / 4) : 0
    const pixel = Math.max((x[1] - x[0]) / this.plot.inner_width, (y[1] - y[0]) / (this.plot.inner_height - headroom))
    this.show((x[0] + x[1]) / 2, (y[0] + y[1] + headroom * pixel) / 2, pixel)
  }

  resize() {
    if (this.fitted) this.fit()
    else this.show(...this.centre, this.pixel)
  }

  // Handles

  *handles() {
    for (const layer of this.own("input").data.handles?.[0] ?? []) {
      const {x, y} = this.feed.sources.get(layer).data
      for (let index = 0; index < x.length; index++) yield {layer, index, x: x[index], y: y[index]}
    }
  }

  nearest({x, y}, pixels) {
    let [best, reach] = [null, pixels * this.pixel]
    for (const handle of this.handles()) {
      const distance = Math.hypot(handle.x - x, handle.y - y)
      if (distance <= reach) [best, reach] = [handle, distance]
    }
    return best
  }

  rounded(x, y) {
    const digits = Math.min(Math.max(Math.ceil(-Math.log10(this.pixel)), 0), 9)
    return {x: +x.toFixed(digits), y: +y.toFixed(digits)}
  }

  move({layer, index}, {x, y}, kind) {
    const source = this.feed.sources.get(layer)
    source.data.x[index] = x
    source.data.y[index] = y
    source.change.emit()
    const gesture = {kind, canvas: this.plot.id, layer, index, x, y}
    if (kind == "drag") this.feed.offer(gesture)
    else this.feed.post(gesture)
    this.feed.held = {layer, index, x, y, released: kind == "drag" ? Infinity : this.feed.sent}
  }

  report(kind, details) {
    this.feed.post({kind, canvas: this.plot.id, ...details})
  }

  // The pointer

  place(event) {
    const {left, top} = this.element.getBoundingClientRect()
    const {x_scale, y_scale} = this.view.frame
    return this.rounded(x_scale.invert(event.clientX - left), y_scale.invert(event.clientY - top))
  }

  pointerdown(event) {
    if (!event.isPrimary) {
      this.fitted = false // a pinch, which Bokeh handles
      return this.pointercancel()
    }
    if (event.button != 0) return
    this.element.style.outline = "none" // the focus ring is for the keyboard
    this.element.setPointerCapture(event.pointerId)
    const start = this.place(event)
    const handle = this.nearest(start, event.pointerType == "touch" ? 26 : 15)
    const stroke = ["line", "box"].find((kind) => kind == this.own("input").data.stroke[0]) ?? "pan"
    this.press = {start, handle, stroke, event, centre: this.centre, moved: false}
    if (handle && stroke != "pan") this.press.start = {x: handle.x, y: handle.y} // walls meet exactly
  }

  pointermove(event) {
    const {press} = this
    if (!press) {
      const over = this.nearest(this.place(event), 15)
      const cursors = {pan: over ? "grab" : "", pick: over ? "pointer" : ""}
      this.element.style.cursor = cursors[this.own("input").data.stroke?.[0]] ?? "crosshair"
      return
    }
    const [right, down] = [event.clientX - press.event.clientX, event.clientY - press.event.clientY]
    press.moved ||= Math.hypot(right, down) > 3
    if (!press.moved) return
    if (press.stroke != "pan") {
      const [a, b] = [press.start, (press.end = this.strokeEnd(event))]
      const [xs, ys] = press.stroke == "box" ? [[a.x, b.x, b.x, a.x, a.x], [a.y, a.y, b.y, b.y, a.y]] : [[a.x, b.x], [a.y, b.y]]
      this.own("stroke").data = {xs: [xs], ys: [ys]}
    } else if (press.handle) {
      this.move(press.handle, (press.end = this.place(event)), "drag")
    } else {
      this.fitted = false
      this.show(press.centre[0] - right * this.pixel, press.centre[1] + down * this.pixel, this.pixel)
    }
  }

  strokeEnd(event) {
    const [start, end] = [this.press.start, this.place(event)]
    const level = (axis) => (Math.abs(end[axis] - start[axis]) < 6 * this.pixel ? start[axis] : end[axis])
    const {x, y} = this.nearest(end, 8) ?? {x: level("x"), y: level("y")}
    return {x, y}
  }

  pointerup() {
    const {press} = this
    if (press && !press.moved) this.report("tap", press.handle ?? press.start)
    if (press?.end && press.stroke != "pan") this.report("stroke", {...press.end, start: [press.start.x, press.start.y]})
    this.pointercancel()
  }

  pointercancel() {
    const {press} = this
    if (press?.end && press.stroke == "pan") this.move(press.handle, press.end, "drop")
    else if (press?.end) this.own("stroke").data = {xs: [], ys: []}
    this.press = null
  }

  // The keyboard

  focus(handle) {
    this.focused = handle
    this.own("focus").data = handle ? {x: [handle.x], y: [handle.y]} : {x: [], y: []}
  }

  keydown(event) {
    const handles = [...this.handles()]
    const at = handles.findIndex(({layer, index}) => layer == this.focused?.layer && index == this.focused.index)
    const [handle, [x, y]] = [handles[at], this.centre]
    const arrow = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]}[event.key]
    const zoom = {"+": 0.8, "=": 0.8, "-": 1.25}[event.key]
    const step = (event.shiftKey ? 40 : 8) * this.pixel
    if (event.ctrlKey || event.metaKey || event.altKey) return
    if (event.key == " ") {
      this.focus(handles[at + 1] ?? null)
    } else if (arrow && handle) {
      const place = this.rounded(handle.x + arrow[0] * step, handle.y + arrow[1] * step)
      this.move(handle, place, "drop")
      this.focus({...handle, ...place})
    } else if (arrow || zoom) {
      this.fitted = false
      this.show(x + (arrow?.[0] ?? 0) * step, y + (arrow?.[1] ?? 0) * step, (zoom ?? 1) * this.pixel)
    } else if (event.key == "Enter") {
      this.report("tap", handle ?? this.rounded(x, y))
    } else if (["Delete", "Backspace"].includes(event.key) && handle) {
      this.report("delete", handle)
      this.focus(null)
    } else if (event.key == "0") {
      this.fit()
    } else {
      return
    }
    event.preventDefault()
  }
}
